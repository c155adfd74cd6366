package render

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// The limits of roots that deploy roots.
const (
	maxDepth = 20
	maxRoots = 20_000
)

// schedule renders the roots. Whatever may deploy others comes first, so that those are rendered as it says.
func (r *renderer) schedule() {
	r.apis = sync.OnceValue(func() []string { return apisOf(r.CRDs()) })
	charts, askingCharts := r.chartRoots()
	r.run(slices.Concat(r.sourceRoots(), r.namedRoots(), charts))

	claimed := map[string]bool{}
	for _, d := range r.deployers {
		for _, dir := range r.claims(d) {
			claimed[dir] = true
		}
	}
	isClaimed := func(file string) bool {
		for dir := path.Dir(file); ; dir = path.Dir(dir) {
			if claimed[dir] {
				return true
			}
			if dir == "." {
				return false
			}
		}
	}
	isStarted := map[*source.Document]bool{}
	start := func(isWanted func(written) bool) (roots []*root) {
		families := map[string]*family{} // by directory, since deployers there often share their sources
		for _, d := range r.deployers {
			if isStarted[d.Document] || r.fed[d.file] || !isWanted(d) {
				continue
			}
			dir := path.Dir(d.file)
			if families[dir] == nil {
				families[dir] = newFamily()
			}
			isStarted[d.Document] = true
			roots = append(roots, r.deployedBy(d.Document, families[dir], 1)...)
		}
		return roots
	}
	// As "flux bootstrap" writes it, a cluster's first Kustomization deploys its own file.
	r.run(start(func(d written) bool {
		return slices.ContainsFunc(r.claims(d), func(dir string) bool { return dir != "." && isBelow(dir, d.file) })
	}))
	r.run(slices.Concat(
		start(func(d written) bool { return !r.isIncluded[d.file] && !isClaimed(d.file) && !r.liesInKustomization(d) }),
		r.kustomizeRoots(func(dir, file string) bool { return !r.isIncluded[dir] && !isClaimed(file) })))
	r.run(r.kustomizeRoots(func(dir, _ string) bool { return !r.isIncluded[dir] }))
	r.run(start(func(d written) bool { return !r.isIncluded[d.file] && !r.liesInKustomization(d) }))
	r.run(r.kustomizeRoots(func(dir, _ string) bool { return r.includesItself(dir) }))

	known, objects := r.apis, r.objectsSoFar()
	r.apis = sync.OnceValue(func() []string { return slices.Concat(known(), apisOf(objects)) })
	r.run(askingCharts)
}

// liesInKustomization reports whether a deployer lies beside a kustomization, which may have it as a patch or have left it out.
func (r *renderer) liesInKustomization(d written) bool {
	return r.kustomizations[path.Dir(d.file)] != nil
}

// includesItself reports whether a kustomization is part of a cycle, which no root may reach.
func (r *renderer) includesItself(start string) bool {
	seen := map[string]bool{}
	var reaches func(dir string) bool
	reaches = func(dir string) bool {
		if seen[dir] || r.kustomizations[dir] == nil {
			return dir == start
		}
		seen[dir] = true
		return slices.ContainsFunc(r.kustomizations[dir].Includes, reaches)
	}
	return reaches(start)
}

func (r *renderer) objectsSoFar() (objects []*source.Document) {
	for _, root := range r.roots {
		objects = append(objects, root.output.Objects...)
	}
	return objects
}

func (r *renderer) kustomizeRoots(isWanted func(dir, file string) bool) (roots []*root) {
	for _, dir := range slices.Sorted(maps.Keys(r.kustomizations)) {
		if k := r.kustomizations[dir]; !k.IsComponent && !r.fed[k.File] && isWanted(dir, k.File) {
			root := r.kustomizeRoot(dir, source.Trail{File: r.Tree.Name(k.File)})
			root.file, root.readsOnlyFiles = k.File, true
			roots = append(roots, root)
		}
	}
	return roots
}

// run renders some roots, and then level by level those that they deploy.
func (r *renderer) run(level []*root) {
	for len(level) > 0 && r.ctx.Err() == nil {
		inParallel(len(level), func(i int) { level[i].output = r.build(level[i]) })
		r.roots = append(r.roots, level...)
		for _, root := range level {
			for _, file := range root.output.Files {
				r.fed[file] = true
			}
			root.family.add(root.output.Objects)
		}
		var next []*root
		for _, parent := range level {
			if parent.onlyDefines {
				continue
			}
			for _, doc := range parent.output.Objects {
				next = append(next, r.deployedBy(doc, parent.family, parent.depth+1)...)
			}
			if len(next) > 0 && (parent.depth >= maxDepth || len(r.roots)+len(next) > maxRoots) {
				fault := diag.Errorf(diag.Limit, nil, "roots deploy each other more than %d deep, or more than %d in all", maxDepth, maxRoots)
				parent.output.Fail(trace.Placed(fault, source.Trail{File: parent.render.Root}))
				return
			}
		}
		level = next
	}
}

func (r *renderer) build(root *root) (output *trace.Output) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := diag.Errorf(diag.InternalError, nil, "rendering this root crashed: %v", cause)
			output = failed(trace.Placed(fault, source.Trail{File: root.render.Root}))
		}
	}()
	if r.ctx.Err() != nil || root.isRemoteChart {
		return &trace.Output{}
	}
	return r.memo.build(root, r.view, r.Files)
}

func inParallel(count int, work func(index int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // no work fails
}
