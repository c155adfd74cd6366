// Package v1 is a small API from which crdsmith gen makes a CRD.
//
// +groupName=example.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A Menu is a tree of links that a web server shows.
//
// +kubebuilder:object:root=true
// +crdsmith:name=`{maxLength: 20}`
type Menu struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MenuSpec `json:"spec"`
}

// MenuSpec says what to show, and where.
type MenuSpec struct {
	// Root is the topmost entry.
	Root Entry `json:"root"`

	// Servers chooses the pods that show the menu.
	// +crdsmith:overlay=`{required: [matchLabels], properties: {matchLabels: {minProperties: 1}}}`
	Servers metav1.LabelSelector `json:"servers"`

	// Port is theirs, by number or name.
	Port *intstr.IntOrString `json:"port,omitempty"`

	// Opacity runs from invisible to solid.
	// +crdsmith:schema=`{type: number, minimum: 0, maximum: 1}`
	Opacity float64 `json:"opacity,omitempty"`
}

// An Entry is a link with more entries below it.
//
// +crdsmith:recursionDepth=3
type Entry struct {
	// +kubebuilder:validation:MaxLength=40
	Title   string  `json:"title"`
	Entries []Entry `json:"entries,omitempty"`
}
