package remote

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// ParseKustomize reads a remote entry of a kustomization. It returns the path within the download.
func ParseKustomize(written string) (_ Request, within string) {
	address, rawQuery, _ := strings.Cut(strings.TrimPrefix(written, "git::"), "?")
	options, _ := url.ParseQuery(rawQuery) // what does not parse is left out
	ref := cmp.Or(options.Get("ref"), options.Get("version"))
	scheme, rest, hasScheme := strings.Cut(address, "://")
	start := scheme + "://"
	switch user, after, isSCP := strings.Cut(address, ":"); {
	case hasScheme:
	case isSCP && strings.Contains(user, "@"):
		start, rest = user+":", after
	default:
		start, rest = "https://", strings.Replace(address, ":", "/", 1)
	}
	repository, within, isMarked := strings.Cut(rest, "//")
	if before, after, hasSuffix := strings.Cut(rest+"/", ".git/"); !isMarked && hasSuffix {
		repository, within, isMarked = before+".git", after, true
	}
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(rest))
	if !isMarked && isManifest && strings.HasPrefix(written, "http") {
		return Request{Kind: File, URL: written}, FileName
	}
	if !isMarked && scheme != "file" {
		// A host, an owner and a name; the form of scp has no host here.
		count := 3
		if strings.HasSuffix(start, ":") {
			count = 2
		}
		parts := strings.SplitN(rest, "/", count+1)
		repository, within = strings.Join(parts[:min(count, len(parts))], "/"), strings.Join(parts[min(count, len(parts)):], "/")
	}
	return Request{Kind: Git, URL: start + repository, Version: ref}, path.Join(".", within)
}
