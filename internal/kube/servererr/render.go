package servererr

import (
	"regexp"
	"strconv"
	"strings"
)

// kustomizeContext matches what kustomize puts before an error for each kustomization that it passes.
var kustomizeContext = regexp.MustCompile(`(?s)^(?:accumulating (?:resources|components): ` +
	`|accumulation err='accumulating resources from '[^']*': (?:it is a directory|'[^']*' must resolve to a file)': ` +
	`|recursed (?:accumulation of|merging from) path '[^']*': ` +
	`|trouble configuring builtin \w+ with config: ` + "`.*?\n`" + `: )+`)

var (
	kustomizeComponent = regexp.MustCompile(`(?s)^accumulateDirectory: (".*")$`)
	// Of a file that fails, kustomize also says that it is no directory.
	kustomizeFile    = regexp.MustCompile(`(?s)^accumulation err='\w+ resources from '[^']*': (.*)': must build at directory: `)
	kustomizePatch   = regexp.MustCompile(`(?s) from \[patch: ".*"\]$`)
	kustomizeNoMatch = regexp.MustCompile(`(?s)^(?:no resource matches strategic merge patch "[^"]*": )?no matches for Id (\S+); failed to find unique target for patch`)
)

// unsetParts removes what kustomize prints for the parts of an object's identity that are empty.
var unsetParts = strings.NewReplacer(".[noGrp]", "", ".[noVer]", "", ".[noNs]", "")

// KustomizeReason returns the cause of a failed build, without the way there.
func KustomizeReason(err error, top string) string {
	text := kustomizeContext.ReplaceAllString(err.Error(), "")
	for match := kustomizeComponent.FindStringSubmatch(text); match != nil; match = kustomizeComponent.FindStringSubmatch(text) {
		inner, _ := strconv.Unquote(match[1])
		text = kustomizeContext.ReplaceAllString(inner, "")
	}
	if match := kustomizeFile.FindStringSubmatch(text); match != nil {
		text = match[1]
	}
	if match := kustomizeNoMatch.FindStringSubmatch(text); match != nil {
		return "the patch matches no object: there is no " + unsetParts.Replace(match[1])
	}
	text = unsetParts.Replace(kustomizePatch.ReplaceAllString(text, ""))
	return strings.Join(strings.Fields(strings.ReplaceAll(text, top+"/", "")), " ")
}

// A TemplateFault is an error of Helm's engine.
type TemplateFault struct {
	// Places lead from the file that was rendered to the action that failed.
	Places []TemplatePlace
	Reason string
}

// A TemplatePlace names a template as Helm does, and a line and byte of it from 1.
type TemplatePlace struct {
	Name         string
	Line, Column int
}

var (
	helmParse = regexp.MustCompile(`(?s)^(?:parse|execution) error at \((.+?):(\d+)(?::(\d+))?\): (.*)$`)
	helmPlace = regexp.MustCompile(`(?m)(?:^|template: )([^\s:][^:\n]*):(\d+):(\d+)(?:$|: )`)
	// An action that is never closed is noticed at the end of the file.
	helmStart = regexp.MustCompile(`(?s)^(.*?) started at .+:(\d+)$`)
)

// ReadTemplateFault reads an error of Helm's engine.
func ReadTemplateFault(err error) (fault TemplateFault) {
	place := func(match []string) TemplatePlace {
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		return TemplatePlace{match[1], line, column + 1}
	}
	text := err.Error()
	if match := helmParse.FindStringSubmatch(text); match != nil {
		fault = TemplateFault{[]TemplatePlace{place(match)}, match[4]}
		if start := helmStart.FindStringSubmatch(fault.Reason); start != nil {
			fault.Reason = start[1]
			fault.Places[0].Line, _ = strconv.Atoi(start[2])
		}
		return fault
	}
	rest := text
	for _, bounds := range helmPlace.FindAllStringIndex(text, -1) {
		fault.Places = append(fault.Places, place(helmPlace.FindStringSubmatch(text[bounds[0]:bounds[1]])))
		rest = text[bounds[1]:]
	}
	fault.Reason = strings.Join(strings.Fields(helmExecuting.ReplaceAllString(rest, "")), " ")
	return fault
}

var helmExecuting = regexp.MustCompile(`^\s*executing "[^"]*" at `)
