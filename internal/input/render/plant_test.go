//go:build external

package render_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// TestPlantedFaultsAreFoundAtTheirLines changes one line at a time. A change counts
// as a fault if the real program's output is refused for it, or if kustomize refuses a misspelt key.
// CRDSMITH_PLANTS is the number of faults of each sort, CRDSMITH_SEED the seed, and CRDSMITH_CRDS a list of further CRDs.
// CRDSMITH_SORTS, such as patch,variable, limits the sorts.
func TestPlantedFaultsAreFoundAtTheirLines(t *testing.T) { inEachRepository(t, plantFaults) }

// A plant is one changed line.
type plant struct {
	file, sort string
	line       int // from 1
	text       string
}

var (
	keyAndValue = regexp.MustCompile(`^(\s*(?:- )?)([A-Za-z]\w*):(?: +([^\s#&*|>{\[].*?))?\s*$`)
	patchPath   = regexp.MustCompile(`^(\s*(?:- )?path: /\S*[a-z])$`)
	// These say which object is meant, so that a change moves the fault elsewhere.
	identifying = []string{"apiVersion", "kind", "metadata", "op", "path", "patch", "target", "group", "version"}
)

func plantsIn(file *source.File) (plants []plant) {
	text, _ := source.ReadText(file.Name)
	if strings.Contains(text, "kind: CustomResourceDefinition") || path.Base(file.Name) == "Chart.yaml" {
		return nil
	}
	sort, section, indent := "base", "", 0
	switch {
	case strings.Contains(file.Name, "templates/"):
		sort = "template"
	case strings.Contains(path.Base(file.Name), "values") && !strings.HasPrefix(text, "apiVersion:"):
		sort = "values"
	case path.Base(file.Name) == "kustomization.yaml":
		sort = "kustomization"
	case file.Skip != nil:
		sort = "patch"
	}
	for i, line := range strings.Split(text, "\n") {
		add := func(changed string) { plants = append(plants, plant{file.Name, cmp.Or(section, sort), i + 1, changed}) }
		if depth := len(line) - len(strings.TrimLeft(line, " -")); depth <= indent {
			section = ""
		}
		match := keyAndValue.FindStringSubmatch(line)
		switch {
		case strings.Contains(line, "patch: |") && section == "":
			section, indent = "patch", strings.Index(line, "patch")
		case patchPath.MatchString(line) && section == "patch":
			add(line + "Planted")
		case match == nil || slices.Contains(identifying, match[2]):
		case match[2] == "substitute":
			section, indent = "variable", len(match[1])
		default:
			if section != "variable" {
				add(strings.Replace(line, match[2]+":", match[2]+"Planted:", 1))
			}
			if match[3] != "" && !strings.Contains(match[3], "{{") && (sort != "kustomization" || section != "") {
				add(match[1] + match[2] + ": Planted_")
			}
		}
	}
	return plants
}

type planter struct {
	*comparison
	checker *check.Checker
	random  *rand.Rand
}

func plantFaults(t *testing.T) {
	outcome, files := renderHere(t)
	crds, err := (&repository.Finder{}).Find(filepath.SplitList(os.Getenv("CRDSMITH_CRDS")))
	if err != nil {
		t.Fatal(err)
	}
	for _, doc := range outcome.Objects {
		if text, _ := source.EncodeYAML(doc.Object); doc.Kind() == "CustomResourceDefinition" {
			crds = append(crds, source.Bytes(" own", text))
		}
	}
	seed, _ := strconv.ParseUint(os.Getenv("CRDSMITH_SEED"), 10, 64)
	wanted, _ := strconv.Atoi(cmp.Or(os.Getenv("CRDSMITH_PLANTS"), "8"))
	p := &planter{comparison: newComparison(t, outcome, files), random: rand.New(rand.NewPCG(seed, 0))}
	p.checker, err = check.New(t.Context(), check.Options{CRDs: crds, OnDemand: true, AllowUnknown: true})
	if err != nil {
		t.Fatal(err)
	}
	bySort := map[string][]plant{}
	for _, file := range files {
		if outcome.Rendered[file.Name] {
			for _, candidate := range plantsIn(file) {
				bySort[candidate.sort] = append(bySort[candidate.sort], candidate)
			}
		}
	}
	before, total, totalFound := p.errorsOf("."), 0, 0
	for _, sort := range slices.Sorted(maps.Keys(bySort)) {
		if only := os.Getenv("CRDSMITH_SORTS"); only != "" && !slices.Contains(strings.Split(only, ","), sort) {
			continue
		}
		plants, planted, found := bySort[sort], 0, 0
		p.random.Shuffle(len(plants), func(i, j int) { plants[i], plants[j] = plants[j], plants[i] })
		for _, candidate := range plants[:min(len(plants), 12*wanted)] {
			if planted == wanted {
				break
			}
			if isFault, isFound := p.try(candidate, before); isFault {
				planted++
				if isFound {
					found++
				}
			}
		}
		t.Logf("%s: %d of %d at the planted line", sort, found, planted)
		total, totalFound = total+planted, totalFound+found
	}
	if total == 0 || totalFound*100 < total*95 {
		t.Errorf("%d of %d at the planted line", totalFound, total)
	}
}

func (p *planter) try(candidate plant, before map[string]bool) (isFault, isFound bool) {
	original, _ := os.ReadFile(candidate.file)
	defer p.write(candidate.file, original)
	lines := strings.Split(string(original), "\n")
	lines[candidate.line-1] = candidate.text
	p.write(candidate.file, []byte(strings.Join(lines, "\n")))
	dir, isFault := p.isFault(candidate)
	if !isFault {
		return false, false
	}
	want := fmt.Sprintf("%s:%d ", candidate.file, candidate.line)
	var others []string
	for fault := range p.errorsOf(dir) {
		if strings.HasPrefix(fault, want) {
			return true, true
		}
		if !before[fault] {
			others = append(others, fault)
		}
	}
	report := p.Logf
	if slices.ContainsFunc(others, func(fault string) bool { return !strings.Contains(fault, ":0 ") }) {
		report = p.Errorf
	}
	report("%s%q is reported as %q", want, candidate.text, others)
	return true, false
}

// isFault asks the real programs, for a few of the roots that the file may feed. It also returns the directory to check.
func (p *planter) isFault(candidate plant) (dir string, _ bool) {
	roots := slices.DeleteFunc(slices.Clone(p.roots), func(root *diag.Render) bool {
		if strings.Contains(candidate.file, "/ci/") {
			return !slices.Contains(root.Values, candidate.file)
		}
		isHome := func(doc *source.Document) bool { return doc.Rendered.File == candidate.file }
		if candidate.sort == "variable" || candidate.sort == "patch" && strings.Contains(root.Key, candidate.file) {
			return !strings.Contains(root.Key, candidate.file)
		}
		return !strings.HasPrefix(candidate.file, root.Root+"/") && root.Root != "." && !slices.ContainsFunc(p.byRoot[root], isHome)
	})
	p.random.Shuffle(len(roots), func(i, j int) { roots[i], roots[j] = roots[j], roots[i] })
	// The deployers may have changed too.
	changed := p.comparison
	if candidate.sort == "variable" || candidate.sort == "patch" {
		outcome, files := renderHere(p.T)
		changed = newComparison(p.T, outcome, files)
	}
	for _, root := range roots[:min(len(roots), 2)] {
		changed.failure, dir = nil, "."
		if root.Tool == diag.Helm {
			dir = root.Root
		}
		output := changed.realOutput(root)
		if changed.failure != nil {
			return dir, candidate.sort == "kustomization" && strings.Contains(changed.failure.Error(), "Planted")
		}
		if p.refusesPlant(output) {
			return dir, true
		}
	}
	return dir, false
}

func (p *planter) refusesPlant(output string) (isRefused bool) {
	if !strings.Contains(output, "Planted") {
		return false
	}
	err := p.checker.Run(p.Context(), []*source.File{source.Bytes("-", []byte(output))}, func(result *diag.Result) error {
		for _, f := range result.Findings {
			isRefused = isRefused || f.Severity == diag.Error && strings.Contains(f.Excerpt.Marked, "Planted")
		}
		return nil
	})
	if err != nil {
		p.Fatal(err)
	}
	return isRefused
}

// errorsOf returns each error as FILE:LINE MESSAGE.
func (p *planter) errorsOf(dir string) map[string]bool {
	outcome, _ := renderDir(p.T, dir)
	faults := map[string]bool{}
	err := p.checker.RunRendered(p.Context(), nil, check.Rendered{Objects: outcome.Objects, Results: outcome.Results}, func(result *diag.Result) error {
		for _, f := range result.Findings {
			if f.Severity == diag.Error && !f.Folded {
				faults[fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Message)] = true
			}
		}
		return nil
	})
	if err != nil {
		p.Fatal(err)
	}
	return faults
}
