package fleet

import (
	"strings"
	"testing"
)

func TestALabelMatchesWhole(t *testing.T) {
	labels := map[string]string{"team": "chatops", "env": "prod"}
	for typed, want := range map[string]bool{
		"team=chatops": true, ` team = "chatops" `: true, "tier=": true, "team=chat,team=chatops": true, "team=chatops,env=prod": true,
		"team=chat": false, "team=ops": false, "am=chatops": false, "team=": false, "team=chatops,env=test": false,
	} {
		var selector Selector
		for text := range strings.SplitSeq(typed, ",") {
			var label Label
			if err := label.UnmarshalText([]byte(text)); err != nil {
				t.Fatal(err)
			}
			selector = append(selector, label)
		}
		if got := selector.Matches(labels); got != want {
			t.Errorf("%s: got %t", typed, got)
		}
	}
	for _, typed := range []string{"chat", "=chat", "team!=chat", "team=~chat.*"} {
		if err := new(Label).UnmarshalText([]byte(typed)); err == nil {
			t.Errorf("%s was taken", typed)
		}
	}
}
