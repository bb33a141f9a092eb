package keymap

// Action values are also the names of `:` commands and keys of the config's [keys] table, so they must not change.
const (
	Up       Action = "up"
	Down     Action = "down"
	Left     Action = "left"
	Right    Action = "right"
	PageUp   Action = "page-up"
	PageDown Action = "page-down"
	Top      Action = "top"
	Bottom   Action = "bottom"

	Open         Action = "open"
	Back         Action = "back"
	NextPane     Action = "next-pane"
	PreviousPane Action = "previous-pane"
	Filter       Action = "filter"
	Command      Action = "command"
	Detail       Action = "detail"
	Mark         Action = "mark"
	MarkAll      Action = "mark-all"
	Sort         Action = "sort"
	Export       Action = "export"
	Copy         Action = "copy"
	Pause        Action = "pause"
	Refresh      Action = "refresh"
	Target       Action = "target"
	Note         Action = "note"
	Help         Action = "help"
	Quit         Action = "quit"

	Window    Action = "window"
	Process   Action = "process"
	Domain    Action = "domain"
	NextPanel Action = "next-panel"
	Recount   Action = "recount"
	Zoom      Action = "zoom"
	Received  Action = "received"

	Roots             Action = "roots"
	Stale             Action = "stale"
	NextPage          Action = "next-page"
	PreviousPage      Action = "previous-page"
	FirstPage         Action = "first-page"
	LastPage          Action = "last-page"
	ListRecoveryItems Action = "items"
	ListTasks         Action = "tasks-of"
	Cancel            Action = "cancel"
	Suspend           Action = "suspend"
	Resume            Action = "resume"

	FoldAll   Action = "fold-all"
	Stalled   Action = "stalled"
	Recover   Action = "recover"
	Purge     Action = "purge"
	TaskState Action = "show"

	EventKind Action = "kinds"

	Start    Action = "start"
	PauseRun Action = "hold"
	Stop     Action = "stop"
	Edit     Action = "edit"
)

// Context values name the panes. Two actions may have the same key only if they have no context in common.
const (
	Global    Context = "everywhere"
	Overview  Context = "overview"
	Instances Context = "instances"
	Tree      Context = "tree"
	Recovery  Context = "recovery"
	Tasks     Context = "tasks"
	Inject    Context = "inject"
	Trail     Context = "trail"
	Stats     Context = "stats"
	Events    Context = "events"
)

// defaultBindings lists the bindings in the order of docs/keys.md.
var defaultBindings = []Binding{
	newBinding(Up, "up k", "", "Move up", Global),
	newBinding(Down, "down j", "", "Move down", Global),
	newBinding(Left, "left h", "", "Move left, or fold", Global),
	newBinding(Right, "right l", "", "Move right, or unfold", Global),
	newBinding(PageUp, "pgup ctrl+b", "", "Move up a screen", Global),
	newBinding(PageDown, "pgdown ctrl+f", "", "Move down a screen", Global),
	newBinding(Top, "home g", "", "Go to the top", Global),
	newBinding(Bottom, "end G", "", "Go to the bottom", Global),
	newBinding(Open, "enter", "open", "Open what is under the cursor", Global),
	newBinding(Back, "esc", "", "Clear marks or the filter, else go back", Global),
	newBinding(NextPane, "tab", "", "Next pane; 1 to 9 choose one", Global),
	newBinding(PreviousPane, "shift+tab", "", "Previous pane", Global),
	newBinding(Filter, "/", "filter", "Filter or search", Global),
	newBinding(Command, ":", "", "Run an action by name; Tab completes", Global),
	newBinding(Detail, "d", "detail", "Show all that is known about the row", Global),
	newBinding(Mark, "space", "mark", "Mark or unmark the row", Global),
	newBinding(MarkAll, "a", "", "Mark or unmark every row", Global),
	newBinding(Sort, "o", "sort", "Sort by a column", Global),
	newBinding(Export, "e", "export", "Save the view as CSV, JSON or text", Global),
	newBinding(Copy, "y", "copy", "Copy the row's id, or its cause", Global),
	newBinding(Pause, "P", "pause view", "Pause the screen, or let it run again", Global),
	newBinding(Refresh, "ctrl+r", "", "Read again now", Global),
	newBinding(Target, "T", "", "Switch to another target", Global),
	newBinding(Note, "N", "hand-over", "Write a hand-over note in Markdown", Global),
	newBinding(Help, "?", "", "List the keys", Global),
	newBinding(Quit, "q", "", "Quit", Global),

	newBinding(Window, "w", "window", "Choose the time window", Overview, Instances, Stats),
	newBinding(Process, "p", "process", "Show only some processes", Events, Overview, Instances, Recovery, Tasks,
		Stats),
	newBinding(Domain, "D", "", "Show only some domains or partitions", Events, Overview, Instances, Recovery, Tasks,
		Stats),
	newBinding(NextPanel, "f", "panel", "Move to the next panel", Overview),
	newBinding(Recount, "R", "recount", "Count everything again", Overview),
	newBinding(Zoom, "z", "zoom", "Chart every bucket and scroll, or fit the window", Overview),
	newBinding(Received, "m", "", "Chart messages received, or instances started", Overview),

	newBinding(Roots, "R", "roots", "Show only instances with no caller, or all", Instances),
	newBinding(Stale, "S", "", "List stale instances of any age", Overview, Instances, Recovery),
	newBinding(NextPage, "]", "", "Next page", Instances, Recovery, Tasks),
	newBinding(PreviousPage, "[", "", "Previous page", Instances, Recovery, Tasks),
	newBinding(FirstPage, "{", "", "First page", Instances, Recovery, Tasks),
	newBinding(LastPage, "}", "", "Last page", Instances, Recovery, Tasks),
	newBinding(ListRecoveryItems, "i", "recovery", "List its recovery items",
		Events, Overview, Instances, Tree, Tasks, Trail),
	newBinding(ListTasks, "t", "tasks", "List its tasks", Overview, Instances, Tree, Recovery, Trail),
	newBinding(Cancel, "c", "cancel", "Cancel the instance", Instances, Tree, Tasks),
	newBinding(Suspend, "s", "suspend", "Suspend the instance", Instances, Tree),
	newBinding(Resume, "u", "resume", "Resume the instance", Instances, Tree),

	newBinding(FoldAll, "z", "", "Fold or unfold everything", Tree),
	newBinding(Stalled, "!", "", "Go to where the flow has stalled", Tree),
	newBinding(Recover, "r", "recover", "Recover what is marked, or under the cursor", Tree, Recovery),
	newBinding(Purge, "x", "purge", "Purge, after a preview", Instances, Tasks),
	newBinding(TaskState, "s", "show", "Show all, open, finished or orphaned tasks", Tasks),
	newBinding(EventKind, "s", "show", "Show only some kinds of event", Events),

	newBinding(Start, "s", "start", "Start a load run", Inject),
	newBinding(PauseRun, "p", "pause", "Pause the load run, or let it go on", Inject),
	newBinding(Stop, "x", "stop", "Stop the load run", Inject),
	newBinding(Edit, "c", "change", "Change the run's settings", Inject),
}
