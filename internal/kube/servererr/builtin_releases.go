package servererr

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// An errorPattern picks errors of built-in kinds.
type errorPattern struct{ kind, field, detail func() *regexp.Regexp }

func errorsOf(kind, field, detail string) errorPattern {
	return errorPattern{whole(kind), whole(field), whole(detail)}
}

func (p errorPattern) matches(kind string, err *field.Error) bool {
	return p.kind().MatchString(kind) && p.field().MatchString(err.Field) && p.detail().MatchString(err.Detail)
}

// laterChecks are the errors that came with a release, and with no feature gate.
var laterChecks = []struct {
	since release.Feature
	errorPattern
}{
	{release.StatefulSetPods, errorsOf(`StatefulSet`, `spec\.volumeClaimTemplates\[.*|spec\.template\.spec\..*`, `.*`)},
	{release.StatefulSetServices, errorsOf(`StatefulSet`, `spec\.serviceName`, `a lowercase RFC 1123 .*|must not contain dots|must be no more than .*`)},
	{release.StatefulSetNames, errorsOf(`StatefulSet`, `metadata\.name`, `must not contain dots|must be no more than 63 .*`)},
	{release.ScaleTargetGroups, errorsOf(`HorizontalPodAutoscaler`, `.*\.apiVersion`, `.*`)},
	{release.UserNamespaceDevices, errorsOf(`.*`, `.*\.volumeDevices`, "when `hostUsers` is false")},
	{release.NodeAffinityValues, errorsOf(`.*`, `.*\.nodeSelectorTerms\[\d+\]\.matchExpressions\[\d+\]\.values\[\d+\]`, `.*`)},
	{release.SelectorValues, errorsOf(`.*`, `.*[sS]elector\.matchExpressions\[\d+\]\.values\[\d+\]`, `.*`)},
}

// Every release checks these in the pod spec of a StatefulSet.
var statefulSetAlways = errorsOf(`StatefulSet`, `spec\.template\.spec\.(?:restartPolicy|activeDeadlineSeconds)`, `supported values: "Always"|activeDeadlineSeconds in StatefulSet .*`)

// CheckedSince returns the feature that brought the check behind an error, if one did.
func CheckedSince(kind string, err *field.Error) (release.Feature, bool) {
	for _, check := range laterChecks {
		if check.matches(kind, err) && !statefulSetAlways.matches(kind, err) {
			return check.since, true
		}
	}
	return 0, false
}

// respellings give the field, type and detail that an error had before a feature. An empty one has not changed.
var respellings = []struct {
	since release.Feature
	errorPattern
	field     string // may refer to the groups of the pattern's field, as ${1}
	errorType field.ErrorType
	detail    string
}{
	{release.WordsOf137, errorsOf(`StatefulSet`, `spec\.(?:selector|volumeClaimTemplates|serviceName|podManagementPolicy)`, `field is immutable`), "spec", field.ErrorTypeForbidden,
		"updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', " +
			"'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"},
	{release.WordsOf137, errorsOf(`(?:Cluster)?RoleBinding`, `roleRef`, `field is immutable`), "", "", "cannot change roleRef"},
	{release.WordsOf137, errorsOf(`StorageClass`, `parameters`, `field is immutable`), "", field.ErrorTypeForbidden, "updates to parameters are forbidden."},
	{release.WordsOf136, errorsOf(`StorageClass`, `provisioner`, `field is immutable`), "", field.ErrorTypeForbidden, "updates to provisioner are forbidden."},
	{release.WordsOf136, errorsOf(`StorageClass`, `reclaimPolicy`, `field is immutable`), "", field.ErrorTypeForbidden, "updates to reclaimPolicy are forbidden."},
	{release.WordsOf136, errorsOf(`HorizontalPodAutoscaler`, `spec\.maxReplicas`, `|must be greater than or equal to 1`), "", field.ErrorTypeInvalid, "must be greater than 0"},
	{release.WordsOf135, errorsOf(`Resource(?:Claim|ClaimTemplate|Slice)`, `(.*\.devices\.requests\[\d+\](?:\.firstAvailable\[\d+\])?|spec\.(?:devices|sharedCounters)\[\d+\])`, ``), "${1}.name", "", ""},
	{release.WordsOf137, errorsOf(`.*`, `(.*spec)\.shareProcessNamespace`, `.*`), "${1}.securityContext.shareProcessNamespace", "", ""},
	{release.IndexedOwnerErrors, errorsOf(`.*`, `(metadata\.ownerReferences)\[\d+\](.*)`, `.*`), "${1}${2}", "", ""},
	{release.MatchResourcesSpelt, errorsOf(`ValidatingAdmissionPolicyBinding`, `spec\.matchResources(.*)`, `.*`), "spec.matchResouces${1}", "", ""},
	{release.IndexedHostAliases, errorsOf(`.*`, `(.*\.hostAliases)\[\d+\](\.ip|\.hostnames).*`, `.*`), "${1}${2}", "", ""},
}

// BuiltInOn returns an error of a built-in kind as the release gives it.
func BuiltInOn(b *release.Behavior, kind string, err *field.Error) *field.Error {
	older := *err
	for _, r := range respellings {
		if !r.matches(kind, err) || b.Has(r.since) {
			continue
		}
		if r.field != "" {
			older.Field = r.errorPattern.field().ReplaceAllString(err.Field, r.field)
		}
		older.Type, older.Detail = cmp.Or(r.errorType, older.Type), cmp.Or(r.detail, older.Detail)
	}
	return &older
}

// laterWarnings are those that came with a release.
var laterWarnings = []struct {
	since release.Feature
	text  func() *regexp.Regexp
}{
	{release.AppArmorFields, whole(`\S*\[container\.apparmor\.\S*: deprecated since v1\.30; .*`)},
	{release.WordsOf135, whole(`spec\.trafficDistribution: "PreferClose" is deprecated; .*`)},
	{release.WordsOf136, whole(`spec\.externalIPs is deprecated .*`)},
}

// WarnedSince returns the feature that brought a warning, if one did.
func WarnedSince(text string) (release.Feature, bool) {
	for _, warning := range laterWarnings {
		if warning.text().MatchString(text) {
			return warning.since, true
		}
	}
	return 0, false
}
