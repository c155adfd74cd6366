package encode

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// identityKeyword stands for what the server demands of the root's name.
const identityKeyword = "metadata"

// A Constraint is one rule or keyword of a node.
type Constraint struct {
	Node    *Node
	Keyword string
	Index   int // of a rule
}

// Constraint names the rule where it is written.
func (r Rule) Constraint() Constraint {
	return Constraint{Node: r.owner, Keyword: schema.Validations, Index: r.Index}
}

// Waivable lists the node's rules, and the keywords that a value can fail and
// still be given to the rules. After the failure of any other, the server runs no rule.
func (n *Node) Waivable() (constraints []Constraint) {
	for _, rule := range n.Rules() {
		constraints = append(constraints, rule.Constraint())
	}
	blocking := []string{"type", "required", "maxLength", "maxItems", "maxProperties"}
	if n.has(release.EnumsBlockRules) {
		blocking = append(blocking, "enum")
	}
	if n.Type == "string" {
		blocking = append(blocking, "format")
	}
	for _, check := range n.Checks() {
		if !slices.Contains(blocking, check.Keyword) {
			constraints = append(constraints, Constraint{Node: n, Keyword: check.Keyword})
		}
	}
	if n.isRoot() {
		constraints = append(constraints, Constraint{Node: n, Keyword: identityKeyword})
	}
	return constraints
}

// OnCreate holds for the values of the node that meet the constraint in a new object.
func (c Constraint) OnCreate() *logic.Formula {
	others := map[Constraint]bool{{Node: c.Node, Keyword: identityKeyword}: true}
	for _, check := range c.Node.Checks() {
		others[Constraint{Node: c.Node, Keyword: check.Keyword}] = true
	}
	for _, rule := range c.Node.Rules() {
		others[rule.Constraint()] = true
	}
	delete(others, c)
	return c.Node.ownFormulaWithout(Created, others)
}

// FormulaWithout is Formula for a schema that lacks some constraints.
func (n *Node) FormulaWithout(origin Origin, constraints ...Constraint) *logic.Formula {
	waived, isAffected := map[Constraint]bool{}, map[*Node]bool{}
	for _, c := range constraints {
		waived[c] = true
		for at := c.Node; at != nil && !isAffected[at]; at = at.parent {
			isAffected[at] = true
		}
	}
	var encode encoding
	encode = func(n *Node, origin Origin) *logic.Formula {
		if !isAffected[n] {
			return n.Formula(origin)
		}
		return n.assemble(n.fieldsFormula(origin, encode), n.ownFormulaWithout(origin, waived), origin, encode)
	}
	return encode(n, origin)
}
