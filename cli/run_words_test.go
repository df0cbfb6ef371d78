package cli

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func promptRoot() *cobra.Command {
	root := (&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultHelpFlag()
	return root
}

func TestMistypedCommands(t *testing.T) {
	root := promptRoot()
	for _, slip := range []string{
		"tool", "tols call word_count", "Tools", "plugin new x", "plugni wordcount", "skils", "comands list", "sched", "shedule add x", "schedules lst",
		"server", "docter", "mpc", "cht", "session last", "setting set model x", "key new", "rnu fix it", "ru|fix it", "vresion", "hlep", "init", "beta join",
	} {
		if mistypedCommand(root, promptWords(slip)) == nil {
			t.Errorf("%q would be sent as a prompt", slip)
		}
	}
	for _, prompt := range []string{
		"hi", "hello", "go", "test", "summarise", "hola", "翻訳", "what is this", "what time", "fun fact", "server status", "author of Dune",
		"provide a summary", "list the files", "update the changelog", "configure nginx", "key points of notes.txt", "cat notes.txt", "plugns?", "tols list|",
	} {
		if err := mistypedCommand(root, promptWords(prompt)); err != nil {
			t.Errorf("%q: %v", prompt, err)
		}
	}
}

func TestNewCommandsLeavePromptsAlone(t *testing.T) {
	for line, want := range map[string]string{
		"revert": "revert", "revert list": "revert", "revert 20270104-ab": "revert", "-w x revert --yes": "revert", "revert last --force": "revert",
		"relays": "relays", "relays lst": "relays", "relays add x -- prog a b": "relays", "skills for the job": "skills",
		"revert the last commit": "", "revert|the last 2 commits": "", "revert that": "", "revert v2.txt": "",
		"-m revert revert it --read-only": "", "relays are down": "", "relays status": "", "relay status": "", "please revert": "",
	} {
		root := promptRoot()
		revert, relays := &cobra.Command{Use: "revert"}, &cobra.Command{Use: "relays"}
		revert.Flags().Bool("force", false, "")
		relays.AddCommand(&cobra.Command{Use: "list"}, &cobra.Command{Use: "add"})
		root.AddCommand(revert, relays)

		args := promptWords(line)
		keepBarePrompt(root, args)
		found, _, _ := root.Find(args)
		if got, _, _ := strings.Cut(strings.TrimPrefix(found.CommandPath()+" ", "jaigent "), " "); got != want {
			t.Errorf("%q runs the command %q, want %q", line, got, want)
		}
		if err := mistypedCommand(root, args); want == "" && err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestNewFlagsStayArgumentsOfACommand(t *testing.T) {
	flags := promptRoot().Flags()
	flags.String("later", "", "")
	own, words, _ := splitWords(flags, strings.Fields("--later a /go --later b --tools=c --allow d --deny e --audit f --sandbox --json"))
	if strings.Join(own, " ") != "--later a --json" || strings.Join(words, " ") != "/go --later b --tools=c --allow d --deny e --audit f --sandbox" {
		t.Errorf("got flags %q and words %q", own, words)
	}
}

// promptWords splits at | if there is one, and at spaces if not.
func promptWords(line string) []string {
	if strings.Contains(line, "|") {
		return strings.Split(line, "|")
	}
	return strings.Fields(line)
}

// Each argument is a flag, a flag's value or a word, and words keep their order.
func TestSplitWords(t *testing.T) {
	flags := promptRoot().Flags()
	random := rand.New(rand.NewPCG(1, 2))
	ours := [][]string{{"-y"}, {"-m", "-x"}, {"--model", "/m"}, {"--budget=1"}, {"--json"}}
	for range 500 {
		args, texts := []string{"go"}, []string{"a", "-", "-5", "- item", "-a b", "", "---"}
		if random.IntN(2) == 0 {
			args, texts = []string{"/go"}, append(texts, "--staged", "-test", "-x", "-ym", "--depth=2")
		}
		wantOwn, wantWords := []string{}, slices.Clone(args)
		for range random.IntN(6) {
			if flag, word := ours[random.IntN(len(ours))], texts[random.IntN(len(texts))]; random.IntN(2) == 0 {
				args, wantOwn = append(args, flag...), append(wantOwn, flag...)
			} else {
				args, wantWords = append(args, word), append(wantWords, word)
			}
		}
		if own, words, _ := splitWords(flags, args); !slices.Equal(own, wantOwn) || !slices.Equal(words, wantWords) {
			t.Fatalf("%q gives flags %q and words %q", args, own, words)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add("-ys 3 /review --x -é -- -m")
	root := promptRoot()
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		own, words, _ := splitWords(root.Flags(), args)
		if lost := len(args) - len(own) - len(words); lost != 0 && (lost != 1 || !slices.Contains(args, "--")) {
			t.Fatalf("%q gives %q and %q", args, own, words)
		}
		_ = mistypedCommand(root, words)
	})
}
