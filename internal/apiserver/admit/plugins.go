package admit

import (
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	mutatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	validatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/nodedeclaredfeatures"
	"k8s.io/kubernetes/plugin/pkg/admission/nodetaint"
	"k8s.io/kubernetes/plugin/pkg/admission/podresize"
	"k8s.io/kubernetes/plugin/pkg/admission/podtopologylabels"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/scheduling/podgroupprotection"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
)

// A plugin is one of kube-apiserver's, with what it takes for it to have any effect.
type plugin struct {
	name     string
	register func(*admission.Plugins)
	// isForBuiltIn says that it passes over all custom resources.
	isForBuiltIn bool
	// needs, if set, is a resource without whose objects it does nothing.
	needs string
}

// plugins are those that are on by default, in their order. As in envtest,
// ServiceAccount is left out: no controller creates the account that it demands.
var plugins = []plugin{
	{name: lifecycle.PluginName, register: lifecycle.Register},
	{name: limitranger.PluginName, register: limitranger.Register, isForBuiltIn: true, needs: "limitranges"},
	{name: nodetaint.PluginName, register: nodetaint.Register, isForBuiltIn: true},
	{name: podsecurity.PluginName, register: podsecurity.Register, isForBuiltIn: true},
	{name: priority.PluginName, register: priority.Register, isForBuiltIn: true},
	{name: defaulttolerationseconds.PluginName, register: defaulttolerationseconds.Register, isForBuiltIn: true},
	{name: setdefault.PluginName, register: setdefault.Register, isForBuiltIn: true},
	{name: storageobjectinuseprotection.PluginName, register: storageobjectinuseprotection.Register, isForBuiltIn: true},
	{name: podgroupprotection.PluginName, register: podgroupprotection.Register, isForBuiltIn: true},
	{name: resize.PluginName, register: resize.Register, isForBuiltIn: true},
	{name: runtimeclass.PluginName, register: runtimeclass.Register, isForBuiltIn: true},
	{name: approval.PluginName, register: approval.Register, isForBuiltIn: true},
	{name: signing.PluginName, register: signing.Register, isForBuiltIn: true},
	{name: ctbattest.PluginName, register: ctbattest.Register, isForBuiltIn: true},
	{name: subjectrestriction.PluginName, register: subjectrestriction.Register, isForBuiltIn: true},
	{name: defaultingressclass.PluginName, register: defaultingressclass.Register, isForBuiltIn: true},
	{name: podtopologylabels.PluginName, register: podtopologylabels.Register, isForBuiltIn: true},
	{name: nodedeclaredfeatures.PluginName, register: nodedeclaredfeatures.Register, isForBuiltIn: true},
	{name: podresize.PluginName, register: podresize.Register, isForBuiltIn: true},
	{name: mutatingpolicy.PluginName, register: mutatingpolicy.Register, needs: "mutatingadmissionpolicybindings.admissionregistration.k8s.io"},
	{name: mutatingwebhook.PluginName, register: mutatingwebhook.Register, needs: "mutatingwebhookconfigurations.admissionregistration.k8s.io"},
	{name: validatingpolicy.PluginName, register: validatingpolicy.Register, needs: "validatingadmissionpolicybindings.admissionregistration.k8s.io"},
	{name: validatingwebhook.PluginName, register: validatingwebhook.Register, needs: "validatingwebhookconfigurations.admissionregistration.k8s.io"},
	{name: resourcequota.PluginName, register: resourcequota.Register, needs: "resourcequotas"},
}
