// Package explain words the faults that all kinds have in common: values of
// the wrong type, unknown fields, and invalid metadata.
package explain
