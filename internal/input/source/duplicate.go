package source

import (
	"slices"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// reportDuplicates warns of each key that replaces another, on the document
// that holds it.
func (c *Chunk) reportDuplicates(documents []*Document) {
	if c.Syntax() == nil || len(documents) == 0 {
		return
	}
	owners := make(map[string]*Document, len(documents))
	for _, document := range documents {
		owners[document.prefix.String()] = document
	}
	var visit func(node *yaml3.Node, path diag.Path, owner *Document)
	visit = func(node *yaml3.Node, path diag.Path, owner *Document) {
		if node.Kind == yaml3.SequenceNode {
			for i, item := range node.Content {
				itemPath, itemOwner := path.Index(i), owner
				if path.Last() == "items" && owners[itemPath.String()] != nil {
					itemOwner = owners[itemPath.String()]
				}
				visit(item, itemPath, itemOwner)
			}
			return
		}
		inside := path
		if path.HasPrefix(owner.prefix) {
			inside = path[len(owner.prefix):]
		}
		owner.Findings = append(owner.Findings, c.duplicatesIn(node, inside, maxFindings+1-len(owner.Findings))...)
		for pair := range slices.Chunk(node.Content, 2) {
			if len(pair[1].Content) > 0 {
				visit(pair[1], path.Key(KeyName(pair[0])), owner)
			}
		}
	}
	visit(c.Syntax(), nil, documents[0])
}

// duplicatesIn stops once it has found as many as there is room for.
func (c *Chunk) duplicatesIn(mapping *yaml3.Node, path diag.Path, room int) []diag.Finding {
	var findings []diag.Finding
	report := func(finding diag.Finding, winner, loser *yaml3.Node) {
		finding.Position = c.PositionOf(winner)
		finding.Related = []diag.Related{{File: c.File.Name, Position: c.PositionOf(loser), Message: "this value is lost"}}
		findings = append(findings, finding)
	}
	written := map[string]*yaml3.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(findings) >= room {
			break
		}
		key := pair[0]
		if isMerge(key) {
			c.index.mutex.Lock()
			merged := c.index.mergedBy(pair[1])
			c.index.mutex.Unlock()
			for name := range merged {
				if earlier := written[name]; earlier != nil {
					report(diag.Warningf(diag.DuplicateKey, path.Key(name), "%s is replaced by this merge, because kubectl lets a later << win", path.Key(name)).
						WithRepair("move << above the keys that should override it"), key, earlier)
				}
			}
			continue
		}
		name := KeyName(key)
		if earlier := written[name]; earlier != nil {
			finding := diag.Warningf(diag.DuplicateKey, path.Key(name), "%s is set twice, and kubectl silently keeps only the last", path.Key(name))
			if earlier.Value != key.Value || earlier.Tag != key.Tag {
				finding = diag.Warningf(diag.DuplicateKey, path.Key(name), "two keys here both become %q, and kubectl silently keeps only one", name)
			}
			report(finding.WithRepair("remove one of the two"), key, earlier)
		}
		written[name] = key
	}
	return findings
}
