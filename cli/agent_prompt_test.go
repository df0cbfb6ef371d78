package cli

import (
	"strings"
	"testing"

	"jaigent/host"
)

func TestTheSystemPromptCutsALongDescription(t *testing.T) {
	most := strings.Repeat("ñ", 1024)
	got := skillsSection([]host.Skill{{Name: "fits", Description: most}, {Name: "long", Description: most + "x"}})
	if want := "\n- fits: " + most + "\n- long: " + most + "…"; !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
}
