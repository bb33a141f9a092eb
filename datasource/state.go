package datasource

// Class is the engine-independent category of a State. Colours and alert rules depend on it.
type Class string

// These constants are the values of State.Class. Running, Suspended and Troubled are the open classes.
const (
	Running   Class = "running"
	Suspended Class = "suspended"
	Troubled  Class = "troubled" // open, and requires an operator
	Completed Class = "completed"
	Failed    Class = "failed"
	Cancelled Class = "cancelled"
	Unknown   Class = "unknown"
)

// Classes lists every class in display order.
var Classes = []Class{Running, Suspended, Troubled, Completed, Failed, Cancelled, Unknown}

// IsOpen reports whether an instance of this class has not ended.
func (c Class) IsOpen() bool { return c == Running || c == Suspended || c == Troubled }

// State is an engine-specific state name with its Class. One Name can have two classes: a running instance that owns a
// stuck or exhausted item has the same Name and the class Troubled.
type State struct {
	Name  string
	Class Class
}

// ClassCounts holds an instance count for each Class.
type ClassCounts struct {
	Running, Suspended, Troubled, Completed, Failed, Cancelled, Unknown int
}

// Get returns the instance count of class.
func (c ClassCounts) Get(class Class) int { return *c.getFieldPointer(class) }

// Add increments the count of class by delta.
func (c *ClassCounts) Add(class Class, delta int) { *c.getFieldPointer(class) += delta }

// Total returns the sum of the counts of all classes.
func (c ClassCounts) Total() int {
	return c.Running + c.Suspended + c.Troubled + c.Completed + c.Failed + c.Cancelled + c.Unknown
}

func (c *ClassCounts) getFieldPointer(class Class) *int {
	switch class {
	case Running:
		return &c.Running
	case Suspended:
		return &c.Suspended
	case Troubled:
		return &c.Troubled
	case Completed:
		return &c.Completed
	case Failed:
		return &c.Failed
	case Cancelled:
		return &c.Cancelled
	default:
		return &c.Unknown
	}
}
