package render

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// parameters fill in an ApplicationSet's template once.
type parameters map[string]any

func (d *deployer) applicationSet() (roots []*root) {
	skip := func(at trace.Value, format string, args ...any) {
		roots = append(roots, d.failing(diag.ArgoCD, d.doc.Origin(), trace.Skipf(at.Trail(), format, args...)))
	}
	if patch := d.spec.Get("templatePatch"); patch.Exists() {
		skip(patch, "crdsmith does not apply a templatePatch")
		return roots
	}
	for _, generator := range d.spec.Get("generators").Items() {
		sets, isKnown := d.generate(generator)
		if !isKnown {
			skip(generator, "crdsmith follows only list and directory generators and a matrix of them, without a selector or a template of their own")
		} else if directories := generator.Get("git", "directories"); len(sets) == 0 && directories.Exists() {
			roots = append(roots, d.failing(diag.ArgoCD, d.doc.Origin(), trace.Warningf(directories.Item(0).Get("path").Trail(), "no directory matches this generator")))
		}
		for _, set := range sets {
			template := d.spec.Get("template")
			object, err := d.fill(template.Data, set)
			if err != nil {
				skip(template, "the template cannot be filled in: %v", err)
				break
			}
			application, _ := object.(map[string]any)
			if application == nil {
				break // its own check says so
			}
			application["apiVersion"], application["kind"] = d.doc.APIVersion(), "Application"
			roots = append(roots, d.deployedBy(d.doc.Derive(application, filled{template, application, generator}), d.family, d.depth)...)
		}
	}
	return roots
}

// generate returns a generator's sets of parameters, and whether they can be told.
func (d *deployer) generate(generator trace.Value) (sets []parameters, isKnown bool) {
	list, git, matrix := generator.Get("list"), generator.Get("git"), generator.Get("matrix", "generators").Items()
	switch {
	case generator.Get("selector").Exists() || list.Get("template").Exists() || git.Get("template").Exists():
		return nil, false
	case list.Get("elements").Exists() && !list.Get("elementsYaml").Exists():
		for _, element := range list.Get("elements").Items() {
			sets = append(sets, element.Map())
		}
		return sets, true
	case git.Get("directories").Exists():
		return d.directories(git)
	case len(matrix) == 2:
		firsts, isFirstKnown := d.generate(matrix[0])
		seconds, isSecondKnown := d.generate(matrix[1])
		if len(firsts)*len(seconds) > maxRoots {
			return nil, false
		}
		for _, first := range firsts {
			for _, second := range seconds {
				both := parameters{}
				maps.Copy(both, second)
				maps.Copy(both, first)
				sets = append(sets, both)
			}
		}
		return sets, isFirstKnown && isSecondKnown
	}
	return nil, false
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func (d *deployer) directories(git trace.Value) (sets []parameters, isKnown bool) {
	var included, excluded []string
	for _, entry := range git.Get("directories").Items() {
		pattern := inSource(entry.Get("path").Text())
		above, _, _ := strings.Cut(pattern, "*")
		above = path.Dir(above)
		if strings.Contains(pattern, "{{") || !d.isThisRepository(git.Get("repoURL").Text(), above) {
			return nil, false
		}
		base, _ := d.baseOf(above)
		if matches := glob(d.Tree.View(base), pattern); entry.Get("exclude").IsTrue() {
			excluded = append(excluded, matches...)
		} else {
			included = append(included, matches...)
		}
	}
	slices.Sort(included)
	for _, dir := range slices.Compact(included) {
		if slices.Contains(excluded, dir) {
			continue
		}
		var segments []any
		for segment := range strings.SplitSeq(dir, "/") {
			segments = append(segments, segment)
		}
		normalized := strings.Trim(notInName.ReplaceAllString(strings.ToLower(path.Base(dir)), "-"), "-.")
		set := parameters{"path": map[string]any{"path": dir, "basename": path.Base(dir), "basenameNormalized": normalized, "segments": segments}}
		if prefix := git.Get("pathParamPrefix").Text(); prefix != "" {
			set = parameters{prefix: map[string]any(set)}
		}
		set["values"], _ = d.fill(git.Get("values").Data, set) // a value that fails stays unknown
		sets = append(sets, set)
	}
	return sets, true
}

// glob returns the directories that match a pattern, apart from hidden ones.
func glob(view *tree.View, pattern string) []string {
	dirs := []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		var next []string
		for _, dir := range dirs {
			for _, entry := range view.List(dir) {
				name := path.Base(entry.Path)
				if matches, _ := path.Match(part, name); matches && entry.IsDir && !strings.HasPrefix(name, ".") {
					next = append(next, entry.Path)
				}
			}
		}
		dirs = next
	}
	return dirs
}

// fill returns a copy of a template's value with the parameters in its strings.
func (d *deployer) fill(value any, set parameters) (_ any, err error) {
	switch value := value.(type) {
	case string:
		if !strings.Contains(value, "{{") {
			return value, nil
		}
		if d.spec.Get("goTemplate").IsTrue() {
			return helm.Execute(d.ctx, value, set)
		}
		return fillPlain(value, set), nil
	case []any:
		items := slices.Clone(value)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = d.fill(items[i], set)
		}
		return items, err
	case map[string]any:
		object := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, err := d.fill(key, set)
			if err == nil {
				object[trace.Spell(name)], err = d.fill(value[key], set)
			}
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

var (
	placeholder = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)
	segment     = regexp.MustCompile(`^(.*)\[(\d+)\]$`)
)

// fillPlain replaces {{name}} as Argo CD does without goTemplate. What is unknown stays.
func fillPlain(text string, set parameters) string {
	all := trace.New(map[string]any(set), nil)
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		name := placeholder.FindStringSubmatch(whole)[1]
		candidates := []trace.Value{all.Get(name), all.Get(strings.Split(name, ".")...), all.Get(strings.Split(name+".path", ".")...)}
		if match := segment.FindStringSubmatch(name); match != nil {
			index, _ := strconv.Atoi(match[2])
			candidates = append(candidates, all.Get(strings.Split(match[1]+".segments", ".")...).Item(index))
		}
		for _, value := range candidates {
			if value.Exists() && trace.IsScalar(value.Data) {
				return value.Text()
			}
		}
		return whole
	})
}

// filled is the origin of an Application that an ApplicationSet makes.
type filled struct {
	template    trace.Value
	application map[string]any
	generator   trace.Value
}

func (f filled) Trace(q source.Query) source.Trail {
	trail := f.template.Trace(q)
	written, final := f.template.At(q.Path).Text(), q.Path.Text(f.application)
	if !strings.Contains(written, "{{") {
		return trail
	}
	trail.IsVerbatim = false
	if placeholder.FindString(written) == written {
		for _, element := range f.generator.Get("list", "elements").Items() {
			for _, key := range element.Keys() {
				if element.Get(key).Text() == final && strings.Contains(written, key) {
					return element.Get(key).Trail().Through(trail, "used by this template")
				}
			}
		}
	}
	return trail.Through(f.generator.Trail(), "filled in by this generator")
}
