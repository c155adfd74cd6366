package admission

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/pod-security-admission/api"
	podpolicy "k8s.io/pod-security-admission/policy"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// podPaths says where each kind has its pod.
var podPaths = map[kindName]diag.Path{
	{"", "Pod"}:                   nil,
	{"", "PodTemplate"}:           diag.Keys("template"),
	{"", "ReplicationController"}: diag.Keys("spec", "template"),
	{"apps", "DaemonSet"}:         diag.Keys("spec", "template"),
	{"apps", "Deployment"}:        diag.Keys("spec", "template"),
	{"apps", "ReplicaSet"}:        diag.Keys("spec", "template"),
	{"apps", "StatefulSet"}:       diag.Keys("spec", "template"),
	{"batch", "Job"}:              diag.Keys("spec", "template"),
	{"batch", "CronJob"}:          diag.Keys("spec", "jobTemplate", "spec", "template"),
}

var (
	privileged = api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	unlabelled = api.Policy{Enforce: privileged, Audit: privileged, Warn: privileged}
	evaluators sync.Map // podpolicy.Evaluator by minor release
	labelsPath = diag.Keys("metadata", "labels")
)

func evaluatorOf(b *release.Behavior) podpolicy.Evaluator {
	known, exists := evaluators.Load(b.Minor())
	if !exists {
		evaluator, err := podpolicy.NewEvaluator(podpolicy.DefaultChecks(), new(api.MajorMinorVersion(1, b.Minor())))
		if err != nil {
			panic(err)
		}
		known, _ = evaluators.LoadOrStore(b.Minor(), evaluator)
	}
	return known.(podpolicy.Evaluator)
}

func (r *request) checkPodSecurity(b *release.Behavior) []diag.Finding {
	if r.isNamespace() && b.Has(release.PodSecurity) {
		return r.checkLevels(b)
	}
	at, hasPod := podPaths[kindName{r.Kind.Group, r.Kind.Kind}]
	if !hasPod || r.source == nil || !b.Has(release.PodSecurity) {
		return nil
	}
	levels, _ := api.PolicyToEvaluate(r.namespace.Labels, unlabelled) // the Namespace has its own finding
	isPod := len(at) == 0
	if isPod && r.Old != nil && slices.Equal(imagesOf(r.Object), imagesOf(r.Old)) {
		return nil // such an update is exempt
	}
	value, _ := at.In(r.Object)
	pod := podCheck{request: r, evaluator: evaluatorOf(b), at: at}
	pod.object, _ = value.(map[string]any)
	if isPod {
		if denials := pod.violations(levels.Enforce, diag.Error, api.EnforceLevelLabel); denials != nil {
			return denials
		}
	}
	label := api.WarnLevelLabel
	if r.namespace.Labels[label] == "" {
		label = api.EnforceLevelLabel
	}
	return pod.violations(levels.Warn, diag.Warning, label)
}

func imagesOf(pod map[string]any) (images []string) {
	for _, container := range containersOf(pod) {
		images = append(images, container.Key("image").Text(pod))
	}
	return images
}

func containersOf(pod map[string]any) (paths []diag.Path) {
	for _, list := range []diag.Path{diag.Keys("spec", "initContainers"), diag.Keys("spec", "containers")} {
		value, _ := list.In(pod)
		items, _ := value.([]any)
		for i := range items {
			paths = append(paths, list.Index(i))
		}
	}
	return paths
}

// checkLevels refuses a Namespace whose labels name no level or version.
func (r *request) checkLevels(b *release.Behavior) (findings []diag.Finding) {
	_, errs := api.PolicyToEvaluate(labelsOf(r.Object), unlabelled)
	for _, err := range errs {
		findings = append(findings, explain.FromServer(b, diag.PodSecurity, diag.Resolve(r.Doc.Object, err.Field, nil), err))
	}
	return findings
}

// A podCheck is a pod or a pod template, as JSON values.
type podCheck struct {
	*request
	evaluator podpolicy.Evaluator
	at        diag.Path
	object    map[string]any
}

func (p podCheck) evaluate(level api.LevelVersion, object any) []podpolicy.CheckResult {
	var pod corev1.PodTemplateSpec
	fields, _ := object.(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod) // the server has decoded it
	return p.evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec)
}

// violations has a finding for each check that fails.
func (p podCheck) violations(level api.LevelVersion, severity diag.Severity, label string) (findings []diag.Finding) {
	results := p.evaluate(level, p.object)
	all := podpolicy.AggregateCheckResults(results)
	if all.Allowed {
		return nil
	}
	causes := p.causes(level, results)
	for i, result := range results {
		if result.Allowed {
			continue
		}
		path, anchor := p.place(p.at.Join(causes[i]))
		finding := diag.Errorf(diag.PodSecurity, path, "the pod breaks the level %s of the namespace %s, in the check %q", level.Level, p.namespace.Name, result.ForbiddenReason).At(anchor)
		finding.Severity, finding.Repair = severity, result.ForbiddenDetail
		finding.Server = fmt.Sprintf("would violate PodSecurity %q: %s", level, all.ForbiddenDetail())
		if severity == diag.Error {
			finding.Server = fmt.Sprintf("pods %q is forbidden: violates PodSecurity %q: %s", p.Doc.Name(), level, all.ForbiddenDetail())
		}
		finding.Related = []diag.Related{p.source.doc.Relate(labelsPath.Key(label), diag.AtValue, "the level")}
		findings = append(findings, p.doubt(finding, p.source))
	}
	return findings
}

// maxSuspects bounds the evaluations for one pod.
const maxSuspects = 100

// causes returns a place for each result: the first value whose removal lessens the failure.
// Upstream names fields only in its sentences.
func (p podCheck) causes(level api.LevelVersion, results []podpolicy.CheckResult) []diag.Path {
	var suspects []diag.Path
	diag.Walk(p.object, func(path diag.Path, value any) {
		_, isMap := value.(map[string]any)
		_, isList := value.([]any)
		isVolume := len(path) == 3 && path[1].Key == "volumes"
		isSetting := !isMap && !isList && (strings.HasPrefix(path.Last(), "host") || slices.ContainsFunc(path, func(step diag.Step) bool {
			return step.Key == "securityContext" || step.Key == "annotations"
		}))
		if isVolume || isSetting {
			suspects = append(suspects, path)
		}
	})
	containers := containersOf(p.object)
	suspects = slices.Concat(suspects[:min(len(suspects), maxSuspects)], containers[:min(len(containers), maxSuspects)])
	causes := make([]diag.Path, len(results))
	for _, suspect := range suspects {
		for i, without := range p.evaluate(level, suspect.Without(p.object)) {
			if causes[i] != nil || len(without.ForbiddenDetail) >= len(results[i].ForbiddenDetail) && without.Allowed == results[i].Allowed || results[i].Allowed {
				continue
			}
			causes[i] = suspect
			if len(suspect) == 3 && suspect[1].Key != "volumes" && suspect[2].IsIndex {
				causes[i] = suspect.Key("securityContext") // the container lacks a setting
			}
		}
	}
	for i := range causes {
		if causes[i] == nil {
			causes[i] = diag.Keys("spec", "securityContext")
		}
	}
	return causes
}
