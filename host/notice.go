package host

import "sync"

// A Notice is a one-line remark for the user. It can quote a plugin's text.
type Notice struct {
	Kind NoticeKind
	Text string
}

// A NoticeKind says what a Notice is about.
type NoticeKind string

// The kinds of notice.
const (
	// NoticeStatus repeats what Host.Plugins or Host.Servers says, such as why a plugin is skipped.
	NoticeStatus NoticeKind = "status"
	// NoticeRule is for a rule, or an item of Settings.Tools, that matches no tool.
	NoticeRule  NoticeKind = "rule"
	NoticeOther NoticeKind = "other"
)

// notifier returns a function that sends the user notices of one kind.
func (o Options) notifier(kind NoticeKind) func(text string) {
	return func(text string) {
		switch {
		case o.OnNotice != nil:
			o.OnNotice(Notice{kind, text})
		case o.Notify != nil:
			o.Notify(text)
		}
	}
}

// withoutRepeats returns a function that passes each text on to notify only once.
func withoutRepeats(notify func(text string)) func(text string) {
	var said sync.Map
	return func(text string) {
		if _, again := said.LoadOrStore(text, true); !again {
			notify(text)
		}
	}
}
