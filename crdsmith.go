// Package crdsmith tells what a Kubernetes API server would answer to
// CustomResourceDefinitions and custom resources, without a cluster.
//
// A [Checker] does what the command "crdsmith check" does. It opens no
// network connection and changes no global state.
package crdsmith

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// An Input is YAML or JSON with any number of documents.
type Input struct {
	path  string
	file  *source.File
	typed *typedValue
}

// Path is a file, or a directory with all the YAML and JSON files below it.
func Path(path string) Input { return Input{path: path} }

// Bytes is a copy of data, which results and findings call name.
func Bytes(name string, data []byte) Input {
	return Input{file: source.Bytes(name, bytes.Clone(data))}
}

// Validation says what an unknown field does, like kubectl's --validate.
type Validation string

// The levels of validation.
const (
	Strict Validation = "strict" // the object is rejected
	Warn   Validation = "warn"   // the field is dropped with a warning
	Ignore Validation = "ignore" // the field is dropped
)

// Options configure a [Checker]. The zero value is ready to use.
type Options struct {
	// CRDs define kinds, and get no results of their own. All are parsed at
	// once, and each that cannot be read is a result of every check.
	CRDs []Input
	// Old holds objects that are in the cluster. A document with the same
	// group, kind, namespace and name is judged as an update.
	Old []Input
	// Kubernetes is a release such as "1.34" or "1.34.2", or a range such as
	// "1.34..1.37". The default is the newest known release.
	Kubernetes string
	// Validate is [Strict] by default, except in [Checker.Test].
	Validate Validation
	// Stored asks for [Result.Stored].
	Stored bool
	// RequireSchemas rejects a document whose kind no CRD defines, instead
	// of skipping it.
	RequireSchemas bool
	// Apply judges as a form of kubectl apply does, and not as a create.
	Apply Apply

	// BuiltIn judges the kinds that Kubernetes defines with Kubernetes' own
	// code, and applies admission policies. Set it to a Cluster of the package
	// github.com/crdsmith/crdsmith/builtin. Without it a program compiles
	// none of that code, and such objects are checked by shape only.
	BuiltIn Extension
	// Policies holds Namespaces, admission policies, their bindings and their
	// parameters that are in the cluster. It needs BuiltIn.
	Policies []Input

	// CacheDir, if set, is a directory in which [Checker.Check] keeps results for later
	// runs of the same program. It changes no result, and stays below 256 MiB.
	CacheDir string
}

// Apply is a form of kubectl apply.
type Apply string

// The forms of kubectl apply.
const (
	ClientSide Apply = "client"
	ServerSide Apply = "server"
)

// An Extension adds checks that a program must opt in to. Only crdsmith's own packages implement it.
type Extension interface{ Extend(*check.Options) error }

// A Checker judges documents. It compiles each of its CRDs once, when a
// resource first needs it, so reuse it. It is safe for concurrent use.
type Checker struct {
	checker *check.Checker
	// writes is made by the first Write. As a pointer, it keeps a Checker comparable.
	writes *lazyCluster
	// testStrictness is that of the writes of a suite.
	testStrictness diag.Strictness
}

type lazyCluster struct {
	get func() (*check.Cluster, error)
}

// NewChecker reads the CRDs and old objects. It fails if an option is invalid
// or a path cannot be read.
func NewChecker(ctx context.Context, options Options) (*Checker, error) {
	internal := check.Options{Stored: options.Stored, RequireSchemas: options.RequireSchemas, CacheDir: options.CacheDir}
	var err error
	internal.Target, err = release.Parse(options.Kubernetes)
	if err != nil {
		return nil, err
	}
	internal.Strictness, err = diag.ParseStrictness(string(options.Validate))
	if err != nil {
		return nil, err
	}
	internal.CRDs, err = find(options.CRDs)
	if err != nil {
		return nil, err
	}
	internal.Old, err = find(options.Old)
	if err != nil {
		return nil, err
	}
	internal.Policies, err = find(options.Policies)
	if err != nil {
		return nil, err
	}
	internal.Apply, err = write.ParseApply(string(options.Apply))
	if err != nil {
		return nil, err
	}
	if options.BuiltIn != nil {
		err = options.BuiltIn.Extend(&internal)
	} else if len(options.Policies) > 0 {
		err = errors.New("the option Policies needs BuiltIn")
	}
	if err != nil {
		return nil, err
	}
	checker, err := check.New(ctx, internal)
	if err != nil {
		return nil, err
	}
	writes := &lazyCluster{sync.OnceValues(func() (*check.Cluster, error) {
		return checker.Cluster(context.WithoutCancel(ctx), nil, internal.Strictness)
	})}
	testStrictness := internal.Strictness
	if options.Validate == "" {
		testStrictness = diag.Warn
	}
	return &Checker{checker, writes, testStrictness}, nil
}

// Check returns a result for each document, in the order of the inputs. CRDs
// among the inputs are judged, and define kinds for this call.
//
// Faults in the inputs are results. An error means that a path cannot be read
// or that the context ended.
func (c *Checker) Check(ctx context.Context, inputs ...Input) ([]Result, error) {
	files, err := find(inputs)
	if err != nil {
		return nil, err
	}
	var results []Result
	err = c.checker.Run(ctx, files, func(result *diag.Result) error {
		results = append(results, newResult(result))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func find(inputs []Input) ([]*source.File, error) {
	var finder repository.Finder
	var files []*source.File
	for _, input := range inputs {
		if input.typed != nil && input.typed.err != nil {
			return nil, input.typed.err
		}
		if input.file != nil {
			files = append(files, input.file)
			continue
		}
		found, err := finder.Find([]string{input.path})
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}
