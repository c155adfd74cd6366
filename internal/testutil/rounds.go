package testutil

import "testing"

// Rounds returns how often a property test runs: a tenth as often under -short.
func Rounds(full int) int {
	if testing.Short() {
		return full / 10
	}
	return full
}
