package helm

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// maxUnread bounds the keys that are tried, each with one more rendering.
const maxUnread = 20

// unreadKeys warns of each given key that the chart has no default for, never mentions, and renders the same without.
func (r *rendering) unreadKeys() (warnings []diag.Finding) {
	coalesced, err := util.CoalesceValues(copyOf(r.enabled, unchanged), map[string]any{})
	given, fault := merge(r.Values)
	if err != nil || fault != nil {
		return nil
	}
	defaults, tried := deepCopy(coalesced), 0
	diag.Walk(given, func(path diag.Path, _ any) {
		parent, _ := path.Parent().In(defaults)
		siblings, _ := parent.(map[string]any)
		key := path.Last()
		if len(siblings) == 0 || key == "" || path.Exists(defaults) || path[0].Key == common.GlobalKey || tried >= maxUnread || r.mentions(key) {
			return
		}
		// A map below the top is often passed on whole, by a template that may be switched off now.
		similar, isMisspelt := prose.Closest(key, slices.Sorted(maps.Keys(siblings)))
		if !isMisspelt && len(path) > 1 || !path.Exists(r.values) {
			return
		}
		tried++
		without, _ := path.Without(r.values).(map[string]any)
		if outputs, err := r.execute(r.newRun(0), without); err != nil || !maps.Equal(outputs, r.outputs) {
			return
		}
		finding := diag.Warningf(diag.UnreadValue, nil, "the chart %s has no value %s, so this has no effect", r.loaded.Name(), path)
		if isMisspelt {
			finding = finding.WithRepair("did you mean %q?", similar)
		}
		if at, found := r.traceValue(source.Query{Path: path, Anchor: diag.AtKey}); found {
			warnings = append(warnings, trace.Placed(finding, at))
		}
	})
	return warnings
}

// mentions reports whether a key is a word in any file of the chart that can read or document a value.
func (r *rendering) mentions(key string) (isFound bool) {
	eachChart(r.loaded, nil, func(c *chart.Chart, _ diag.Path) {
		isFound = isFound || c.Name() == key || slices.ContainsFunc(c.Raw, func(file *common.File) bool {
			return !strings.HasPrefix(file.Name, "crds/") && !strings.HasSuffix(file.Name, ".md") && hasWord(file.Data, key)
		})
	})
	return isFound
}

func hasWord(text []byte, word string) bool {
	isLetter := func(at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			return false
		}
		from += i + 1
		if !isLetter(from-2) && !isLetter(from-1+len(word)) {
			return true
		}
	}
}
