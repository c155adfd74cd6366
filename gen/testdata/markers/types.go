// +groupName=example.com
// +versionName=v1
package markers

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +crdsmith:name=`{maxLength: 10}`
// +crdsmith:generateName=`{pattern: "^w-"}`
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec `json:"spec"`
}

type Spec struct {
	// +crdsmith:schema=`{type: number, maximum: 1}`
	Ratio float64 `json:"ratio,omitempty"`
	Color *Color  `json:"color,omitempty"`

	// +crdsmith:overlay=`{required: [matchLabels], x-kubernetes-validations: [{rule: "!has(self.matchExpressions)"}]}`
	Strict *metav1.LabelSelector `json:"strict,omitempty"`
	Loose  *metav1.LabelSelector `json:"loose,omitempty"`

	// +crdsmith:overlayType=ShortName
	Ref *corev1.LocalObjectReference `json:"ref,omitempty"`

	Tree    *Node               `json:"tree,omitempty"`
	Service *corev1.ServiceSpec `json:"service,omitempty"`
	Size    *resource.Quantity  `json:"size,omitempty"`

	// +crdsmith:overlay=`{properties: {metadata: {properties: {name: {maxLength: 3}}}}}`
	Config   *corev1.ConfigMap `json:"config,omitempty"`
	Template *Template         `json:"template,omitempty"`
}

// +crdsmith:schema=`{type: string, enum: [red, green]}`
type Color struct{ Value any }

type ShortName struct {
	// +kubebuilder:validation:MaxLength=3
	Name string `json:"name"`
}

// +crdsmith:recursionDepth=2
type Node struct {
	Value int32 `json:"value,omitempty"`
	Next  *Node `json:"next,omitempty"`
}

type Template struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
}
