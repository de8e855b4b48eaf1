package findings

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// Input is all that the findings may know of one poll. They only read it.
type Input struct {
	window.Clock
	// WatchedSince is when the present unbroken run of polls began. Once is true if this is to be the only poll.
	WatchedSince time.Time
	Once         bool

	// Members[i] is what is remembered of Nodes[i].
	Nodes   []poller.Node
	Members []roster.Member
	Roll    roster.Roll
	// Workload is nil outside Kubernetes.
	Workload *Workload

	// Size is the nodes that the fleet has, and Needed the most that any signal asks for.
	Size, Needed int
	// Cells is the resident cells. CellCap and Threshold are the lowest that were declared.
	// Learned ones are kept apart, so that no finding is raised to blame a person for them, but count toward LimitsKnown.
	Cells, CellCap, Threshold poller.Optional[uint64]
	LearnedCap                poller.Optional[uint64]
	LimitsKnown               bool
	// IdleEviction is true when it is declared or proved, and false when it is declared off or nodes were seen to fill without it.
	IdleEviction poller.Optional[bool]
	// Full is true while nodes are past their target, or thrash, and idle cells may be why.
	Full, Rollout bool
	// GateOff is true when every node is known to run without the readiness gate.
	GateOff bool
	// Unreadable lists the signals that are configured and lack data.
	Unreadable []Unreadable
	// Futile is the first need that more nodes would not relieve, or nil.
	Futile *Futility
	// UnsafeDrain is the node whose pinned cells fit worst on a peer, or nil if every node's fit.
	UnsafeDrain *Drain

	UpWindow, DownWindow time.Duration
	// The targets in force, in percent. UsualMemoryTarget is the one without a plan.
	CellsTarget, MemoryTarget, CPUTarget, UsualMemoryTarget int
}

// Workload is what an orchestrator says of a fleet. The recommend package's Workload explains its fields.
type Workload struct {
	Phase            string
	BucketDurability poller.Optional[bool]
	Autoscaler       Autoscaler
}

// Autoscaler is what is known of anything else that sizes the fleet.
type Autoscaler struct {
	// Name is the resource and name of the autoscaler aimed at the fleet, if any.
	Name string
	// Missing is true when the fleet's owner has autoscaling on, and KEDA is known not to be there.
	Missing bool
	// Paused is true when the autoscaler may add no node. PausedBy names KEDA's annotations that say so.
	Paused   bool
	PausedBy []string
	// Generated is true when the fleet's operator makes the autoscaler, and would undo an edit to it.
	Generated bool
	// IgnoredReplicas is the owner's spec.replicas, when that no longer sets the size.
	IgnoredReplicas poller.Optional[int]
	// UnfilteredMetrics are the exporter's metric names that the autoscaler queries with no job filter.
	UnfilteredMetrics []string
}

// Signal is the name of one of the policy's signals.
type Signal string

// The signals that the findings tell apart.
const (
	Shedding  Signal = "shedding"
	Queueing  Signal = "queueing"
	Cells     Signal = "cells"
	Pressure  Signal = "memory"
	Thrashing Signal = "thrashing"
	Latency   Signal = "latency"
	CPU       Signal = "cpu"
)

// Unreadable is a signal that lacks data.
type Unreadable struct {
	Signal Signal
	// Detail is a clause that says what is missing.
	Detail string
}

// Futility is a need that more nodes would not relieve.
type Futility struct {
	Signal Signal
	Cause  Cause
	// Detail is a clause that says what the signal shows.
	Detail string
	// Node is the node that shows it best, if it is about one.
	Node *poller.Node
	// BaselineBytes is what a node with no cells uses, where that has been measured.
	BaselineBytes uint64
	// Harmful is true while cells are refused, and not for a moment only. Waits that last have a page of their own.
	Harmful bool
}

// Cause is how it is known that more nodes would not help.
type Cause int

// The causes. The zero Cause is none.
const (
	// ShedsEmpty is a node that sheds though it holds no cell.
	ShedsEmpty Cause = iota + 1
	// HighBaseline is memory that every node uses whatever it holds.
	HighBaseline
	// UnevenCap is thrashing that the cap itself explains.
	UnevenCap
	// NotRelieved is two additions in a row that made no difference.
	NotRelieved
)

// Drain is what would happen if a node stopped, and one peer took all of its pinned cells.
type Drain struct {
	Node, Peer string
	Pinned     uint64
	// Fill is how full the peer would be, where 1 is its cap or its threshold.
	Fill float64
}
