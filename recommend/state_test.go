package recommend_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestOpenAdviceSurvivesARestart(t *testing.T) {
	for want, l := range map[string]*timeline{
		"scale_up cells 4": advisedUp(t), "scale_down underused 5": advisedDown(t), "hold nodes_will_not_help 5!": unrelieved(t),
	} {
		before := l.last
		l.restart()
		l.now = l.now.Add(3 * time.Minute)
		l.next(want)
		if l.last.ID != before.ID || !l.last.Since.Equal(before.Since) {
			t.Errorf("%s: %s since %s became %s since %s", want, before.ID, before.Since, l.last.ID, l.last.Since)
		}
	}
}

func TestAcrossARestartCooldownsRunOnAndWindowsStartAgain(t *testing.T) {
	l := advisedUp(t)
	l.resize(4)
	l.skip(time.Minute)
	l.restart()
	l.stays("hold cooldown 4", 2*time.Minute)

	l = newTimeline(t, 6, 100)
	l.skip(9 * time.Minute)
	l.restart()
	l.stays("hold stabilizing", 10*time.Minute)
	l.next("scale_down")
}

func TestAResizeDuringARestartClosesAdvice(t *testing.T) {
	l := advisedUp(t)
	l.restart()
	l.resize(4)
	l.next("hold cooldown 4")
}

func TestAdviceDownDoesNotSurviveALongAbsence(t *testing.T) {
	l := advisedDown(t)
	l.restart()
	l.now = l.now.Add(2 * time.Hour)
	l.stays("hold stabilizing", 10*time.Minute)
}

func TestAJumpInTimeIsNoEvidence(t *testing.T) {
	for _, jump := range []time.Duration{time.Hour, -time.Hour} {
		l := newTimeline(t, 6, 100)
		l.skip(time.Minute)
		l.now = l.now.Add(jump)
		l.stays("hold stabilizing", 10*time.Minute)
		l.next("scale_down")
	}
}

func TestAClockThatStepsBackDoesNotLengthenACooldown(t *testing.T) {
	l := advisedUp(t)
	l.resize(4)
	l.poll()
	l.now = l.now.Add(-24 * time.Hour)
	l.shed(0, true)
	l.stays("hold cooldown", 3*time.Minute)
	l.next("scale_up shedding 5!")
}

// Users have this on their disks, so it is never to be edited.
const storedVersion1 = `{"version":1,"seen":"2026-03-02T16:59:00Z","size":3,
"up":{"id":"abc","since":"2026-03-02T16:00:00Z","size":5,"reason":"shedding","evidence":"2 nodes shed","at":"2026-03-02T16:58:00Z","urgent":true}}`

func TestStoredStateOpens(t *testing.T) {
	l := newTimeline(t, 3, 600)
	if err := json.Unmarshal([]byte(storedVersion1), &l.state); err != nil {
		t.Fatal(err)
	}
	l.next("scale_up shedding 5!")
	l.says("2 minutes ago, 2 nodes shed. Now, no node is shedding.")
	if l.last.ID != "abc" {
		t.Errorf("the id is %s", l.last.ID)
	}
	if err := json.Unmarshal([]byte(`{"version":3}`), new(recommend.State)); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a newer state gave %v", err)
	}
}

func TestRestoredAdviceDownWaitsForEveryNodeToAnswer(t *testing.T) {
	l := advisedDown(t)
	l.restart()
	l.silent[3] = true
	l.next("hold incomplete_data 6")
	l.silent[3] = false
	l.next("scale_down underused 5")
}
