package testutil

// Must returns the value of a call that a test's setup cannot do without.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
