package recommend_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func floorOf(size int) recommend.Calendar {
	floor := recommend.Bound{Size: size, Detail: "The calendar calls for it (launch)."}
	return recommend.Calendar{Due: floor, Kept: floor}
}

// onSchedule puts the fleet on a schedule whose present step is some size.
func (l *timeline) onSchedule(size int) *timeline {
	l.settings.Strategy, l.calendar = recommend.Scheduled, floorOf(size)
	l.calendar.Scheduled = true
	return l
}

// keepsItsSize polls for a time, and wants neither advice nor leave for a scheduler to remove a node.
func (l *timeline) keepsItsSize(d time.Duration) {
	l.t.Helper()
	for end := l.now.Add(d); l.now.Before(end); {
		if got := l.poll(); l.last.Action != recommend.Hold || l.last.SafeSize != l.last.Current {
			l.t.Fatalf("after %s: %s, with a safe size of %d", l.now.Sub(l.start), got, l.last.SafeSize)
		}
	}
}

func TestAFloorIsAskedForAtOnceAndOnlyWhileItStands(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.next("hold steady 3")
	l.resize(4) // A cooldown does not hold a floor back.
	l.calendar = floorOf(7)
	l.next("scale_up calendar 7")
	if !strings.Contains(l.last.Summary, "(launch)") {
		t.Errorf("the summary lacks the note: %s", l.last.Summary)
	}
	l.calendar = recommend.Calendar{}
	l.next("hold cooldown 4")
}

func TestAFloorEndsAdviceDownAndForbidsIt(t *testing.T) {
	l := newTimeline(t, 6, 100)
	for l.poll() != "scale_down underused 5" && l.now.Sub(l.start) < time.Hour {
		continue
	}
	l.next("scale_down underused 5")
	l.calendar = floorOf(6)
	l.keepsItsSize(time.Hour)
	if !strings.Contains(l.last.Summary, "(launch)") {
		t.Errorf("the summary lacks the note: %s", l.last.Summary)
	}
	l.calendar = floorOf(5)
	l.next("scale_down underused 5")
}

func TestAStepThatIsAboutToHappenIsKeptAndNotAskedFor(t *testing.T) {
	l := newTimeline(t, 6, 100).onSchedule(3)
	l.calendar.Kept.Size = 9
	l.keepsItsSize(time.Hour)
}

func TestAdviceUpIsNeverBelowAStepThatIsAboutToHappen(t *testing.T) {
	l := newTimeline(t, 3, 100).onSchedule(3)
	l.calendar.Kept.Size = 9
	l.shed(0, true)
	l.next("scale_up shedding 9!")
}

func TestAScheduledRemovalIsAskedForOnlyIfItDoesNotHappen(t *testing.T) {
	l := newTimeline(t, 6, 100).onSchedule(3)
	l.keepsItsSize(10 * time.Minute)
	for range 7 * time.Minute / pollEvery {
		if l.next("hold stabilizing 6"); l.last.SafeSize != 5 {
			t.Fatalf("the safe size is %d, want 5", l.last.SafeSize)
		}
	}
	l.next("scale_down calendar 3")

	l.silent[0] = true
	if l.poll(); l.last.SafeSize != 6 {
		t.Errorf("with a silent node, the safe size is %d", l.last.SafeSize)
	}
}

func TestARemovalThatAnAutoscalerWouldIgnoreIsNotAskedFor(t *testing.T) {
	l := newTimeline(t, 13, 100).onKubernetes().onSchedule(12)
	l.calendar.Automatic = true
	for range time.Hour / pollEvery {
		if got := l.poll(); l.last.Action != recommend.Hold {
			t.Fatal(got)
		}
	}
}

func TestLoadThatLeavesTheScheduleGetsRoomForADay(t *testing.T) {
	l := newTimeline(t, 6, 900).onSchedule(6)
	l.keepsItsSize(5 * time.Minute)
	l.cells(940)
	l.keepsItsSize(2 * time.Minute)
	for range time.Hour / pollEvery {
		l.next("scale_up cells 9") // 5,640 cells at 70%.
	}

	l.resize(9)
	l.cells(100)
	l.onSchedule(3)
	l.keepsItsSize(time.Hour)
	l.restart()
	l.keepsItsSize(recommend.RaisedFor - time.Hour)
	if l.poll(); l.last.SafeSize != 8 {
		t.Errorf("a day after the addition, the safe size is %d: %s", l.last.SafeSize, l.last.Summary)
	}
}

func TestAScheduledAdditionIsNotKept(t *testing.T) {
	l := newTimeline(t, 3, 100).onSchedule(3)
	l.poll()
	l.onSchedule(6).resize(6)
	l.keepsItsSize(time.Hour)
	if l.onSchedule(3).poll(); l.last.SafeSize != 5 {
		t.Errorf("the safe size is %d: %s", l.last.SafeSize, l.last.Summary)
	}
}

func TestWithoutAScheduleAdviceFollowsTheLoadAndSaysSo(t *testing.T) {
	l := newTimeline(t, 6, 800)
	l.settings.Strategy = recommend.Scheduled
	l.keepsItsSize(2 * time.Minute)
	if l.next("scale_up cells 7"); !strings.Contains(l.last.Summary, "no schedule has been approved") {
		t.Error(l.last.Summary)
	}
}

func TestARaiseAboveTheScheduleEndsWhenItIsTakenBack(t *testing.T) {
	l := newTimeline(t, 6, 100).onSchedule(3)
	l.poll()
	l.resize(9)
	l.keepsItsSize(time.Hour)
	l.resize(6)
	l.skip(11 * time.Minute)
	if l.last.SafeSize != 5 {
		t.Errorf("the safe size is %d: %s", l.last.SafeSize, l.last.Summary)
	}
}

func TestAStepThatPassedUnseenIsNotAPersonsChoice(t *testing.T) {
	l := newTimeline(t, 3, 100).onSchedule(3)
	l.poll()
	l.restart()
	l.now = l.now.Add(3 * time.Hour)
	l.resize(9)
	l.skip(11 * time.Minute)
	if l.last.SafeSize != 8 {
		t.Errorf("the safe size is %d: %s", l.last.SafeSize, l.last.Summary)
	}
}

func TestAFleetComesDownOnceItsSchedulesLastEntryHasEnded(t *testing.T) {
	l := newTimeline(t, 8, 300).onSchedule(8)
	l.skip(20 * time.Minute)
	l.resize(7) // That hides load for an hour, in which the target falls from 92% to 70%.
	l.skip(time.Minute)
	l.calendar = recommend.Calendar{Scheduled: true}
	l.skip(18 * time.Minute)
	l.next("scale_down underused 6")
}
