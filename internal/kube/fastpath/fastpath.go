// Package fastpath holds every stand-in for a step of upstream's code, one
// package each, and the switch that turns them off.
//
// A stand-in gives upstream's answer sooner, or declines, and then upstream
// runs. Upstream is the oracle in its tests. It stays only while it saves 5% of
// the benchmark, or bounds a cost that would grow faster than the input.
package fastpath

import (
	"os"
	"slices"
	"strings"
)

// Switch is the environment variable that turns stand-ins off. Its value is
// "off" for all of them or, to measure single ones, "off=NAME,NAME".
const Switch = "CRDSMITH_FASTPATH"

// A StandIn is a name that the switch takes.
type StandIn string

// The stand-ins.
const (
	Blocks     StandIn = "blocks"     // package blocks
	Unmetered  StandIn = "unmetered"  // package rules: small values are not charged step by step
	Decoder    StandIn = "decoder"    // package decoder
	Definition StandIn = "definition" // package definition
	Pruner     StandIn = "pruner"     // package pruner
	Walk       StandIn = "walk"       // package validator: the walk between nodes
	Keywords   StandIn = "keywords"   // package validator: the keywords of one node
	Rules      StandIn = "rules"      // package rules
	Collector  StandIn = "collector"  // package collector, which stands in for Go's own pacing
	Kept       StandIn = "kept"       // shape.Holds, in place of encoding a built-in object to see what was dropped
	GoFiles    StandIn = "gofiles"    // package gofiles
)

var setting = os.Getenv(Switch)

// IsOn reports whether the stand-in may be used.
func (s StandIn) IsOn() bool { return setting == "" || !turnsOff(setting, s) }

// MayPace reports whether the garbage collector's pace is crdsmith's to set.
func MayPace() bool { return os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" && Collector.IsOn() }

func turnsOff(setting string, s StandIn) bool {
	names, hasNames := strings.CutPrefix(setting, "off=")
	return setting == "off" || hasNames && slices.Contains(strings.Split(names, ","), string(s))
}
