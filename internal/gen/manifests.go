package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A packageMarker is a marker for rbac or webhook that has an effect.
type packageMarker struct {
	*ast.Comment
	value any
}

// markersFor returns the markers of a step in the roots, in the order of their files.
func (g *generator) markersFor(step Step) (found []packageMarker) {
	definitions := []*markers.Definition{webhook.ConfigDefinition, webhook.WebhookConfigDefinition}
	if is[rbac.Generator](step) {
		definitions = []*markers.Definition{rbac.RuleDefinition}
	}
	for _, root := range g.roots {
		attached, _ := g.parser.Collector.MarkersInPackage(root) // the generator reports a fault
		eachComment(root, func(file *ast.File, _ *ast.CommentGroup, comment *ast.Comment) {
			text := markerText(comment)
			if !strings.HasPrefix(text, "+kubebuilder:") || attached == nil {
				return
			}
			definition := g.parser.Collector.Lookup(text, markers.DescribesPackage)
			if !slices.Contains(definitions, definition) {
				return
			}
			if value, _ := definition.Parse(text); hasValue(attached[file][definition.Name], value) {
				found = append(found, packageMarker{comment, value})
				return
			}
			g.report(comment.Pos(), diag.Warningf(diag.GoMarker, nil, "+%s has no effect in the documentation or the body of a declaration", definition.Name).
				WithRepair("put it at the top level of the file, with a blank line below it"))
		})
	}
	return found
}

// startManifests runs rbac or webhook, and has a server's validation judge the result.
func (g *generator) startManifests(ctx context.Context, step Step) (result, error) {
	written := g.markersFor(step)
	g.checkResources(written)
	files, failure := g.generate(step, g.roots)
	if _, isUnreadable := errors.AsType[*fs.PathError](failure); isUnreadable || failure != nil && len(written) == 0 {
		return nil, fmt.Errorf("%s: %w", step.name, failure)
	}
	var whole []manifestFinding
	var group errgroup.Group
	group.Go(func() (err error) {
		whole, err = g.judgeManifests(ctx, files)
		return err
	})
	return func() ([]File, error) {
		if err := group.Wait(); err != nil || len(whole) == 0 && failure == nil {
			return files, err
		}
		if failure != nil {
			whole = append(whole, manifestFinding{Finding: diag.Errorf(diag.GoMarker, nil, "%v", failure)})
		}
		return files, g.attribute(ctx, step, written, whole)
	}, nil
}

// A manifestFinding has the value that it is about, if that is a string.
type manifestFinding struct {
	diag.Finding
	value string
}

func (g *generator) judgeManifests(ctx context.Context, files []File) (findings []manifestFinding, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	checker, err := check.New(ctx, check.Options{Target: g.Target, Kubernetes: g.Kubernetes, Workers: 1})
	if err != nil {
		return nil, err
	}
	// Each of the two generators writes one file.
	file := source.Bytes(files[0].Name, files[0].Content)
	var objects []map[string]any
	for chunk := range file.Chunks() {
		for _, doc := range chunk.Decode() {
			objects = append(objects, doc.Object)
		}
	}
	err = checker.Run(ctx, []*source.File{file}, func(result *diag.Result) error {
		for _, f := range result.Findings {
			value := f.Path.Text(objects[result.Document])
			// Some projects generate templates, for Helm or envsubst to fill in.
			isTemplate := slices.ContainsFunc([]string{"{{", "${", "$("}, func(start string) bool { return strings.Contains(value, start) })
			if !f.Folded && !isTemplate && result.Verdict != diag.Skipped {
				f.Message, f.Related, f.Edits = fmt.Sprintf("in the %s, %s", result.Kind, f.Message), nil, nil
				findings = append(findings, manifestFinding{f, value})
			}
		}
		return nil
	})
	return findings, err
}

// attribute reports the findings on a whole file at the markers that cause them. The generators
// merge and sort markers, so it runs them on each marker alone.
func (g *generator) attribute(ctx context.Context, step Step, written []packageMarker, whole []manifestFinding) error {
	explained := map[diag.Rule]bool{}
	inMetadata := map[string]bool{}
	for _, marker := range written {
		file := &ast.File{Name: &ast.Ident{NamePos: marker.End()}, Package: marker.End(), Comments: []*ast.CommentGroup{{List: []*ast.Comment{marker.Comment}}}}
		files, failure := g.generate(step, []*loader.Package{{Package: &packages.Package{Syntax: []*ast.File{file}}}})
		if failure != nil {
			g.report(marker.Pos(), diag.Errorf(diag.GoMarker, nil, "%v", failure))
			explained[diag.GoMarker] = true
			continue
		}
		alone, err := g.judgeManifests(ctx, files)
		if err != nil {
			return err
		}
		for _, f := range alone {
			// Every marker of a role would repeat a fault in its name.
			if !inMetadata[f.Message] {
				g.report(marker.Pos(), f.Finding)
			}
			explained[f.Rule], inMetadata[f.Message] = true, f.Path.HasPrefix(diag.Keys("metadata"))
		}
	}
	// What needs two markers, as a repeated name does, goes to the last one that has the value.
	for _, f := range whole {
		var last *ast.Comment
		for _, marker := range written {
			if strings.Contains(marker.Text, f.value) {
				last = marker.Comment
			}
		}
		if !explained[f.Rule] {
			g.report(cmp.Or(last, written[0].Comment).Pos(), f.Finding)
		}
	}
	return nil
}
