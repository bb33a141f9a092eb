package datasource

import (
	"cmp"
	"slices"
	"strings"
)

// Process identifies a process across its revisions. Equal names in two domains are distinct processes.
type Process struct {
	Domain    string `json:"Domain"`    // an Oracle domain or partition, or a tenant
	Composite string `json:"Composite"` // the unit of deployment, on engines where names are unique only within one
	Name      string `json:"Name"`
}

// String returns the qualified name, such as sales/Orders/ChargeCard, without empty or repeated parts.
func (p Process) String() string {
	parts := slices.DeleteFunc([]string{p.Domain, p.Composite, p.Name}, func(s string) bool { return s == "" })
	return strings.Join(slices.Compact(parts), "/")
}

// Compare orders p and other by Name, then Domain, then Composite. It returns -1, 0 or +1.
func (p Process) Compare(other Process) int {
	return cmp.Or(cmp.Compare(p.Name, other.Name), cmp.Compare(p.Domain, other.Domain),
		cmp.Compare(p.Composite, other.Composite))
}

// Scope restricts a query to some processes. The zero value matches all processes.
type Scope struct {
	Processes    []string `json:"Processes"` // names of processes or composites
	Domains      []string `json:"Domains"`
	ExactProcess *Process `json:"Exactly"` // if non-nil, only this process matches
}

// Contains reports whether p matches Processes, Domains and ExactProcess.
func (s Scope) Contains(p Process) bool {
	matchesComposite := p.Composite != "" && slices.Contains(s.Processes, p.Composite)
	return (len(s.Processes) == 0 || slices.Contains(s.Processes, p.Name) || matchesComposite) &&
		(len(s.Domains) == 0 || slices.Contains(s.Domains, p.Domain)) &&
		(s.ExactProcess == nil || *s.ExactProcess == p)
}
