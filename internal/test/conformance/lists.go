package conformance

import (
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/test/fixture"
)

func testPaging(env *testEnv) {
	var instances []fixture.Instance
	var expected []string
	for id := 1; id <= 1200; id++ {
		age := time.Hour + time.Duration(id/1100)*time.Millisecond
		instances = append(instances, withClass(datasource.Completed, env.newRunningInstance(id, age)))
		expected = append(expected, formatID(id))
	}
	env.upsertInstances(instances...)
	readAllPages := func(page datasource.Page) (allIDs []string) {
		for {
			instancePage, err := env.source.ListInstances(env.ctx, datasource.InstanceFilter{}, page)
			env.NoError(err)
			env.Len(instancePage.Rows, page.Limit, "Next is empty on the last full page")
			page.After = instancePage.Current
			rereadList, err := env.source.ListInstances(env.ctx, datasource.InstanceFilter{}, page)
			env.NoError(err)
			env.Equal(collectIDs(instancePage.Rows), collectIDs(rereadList.Rows),
				"a page can be read again from its own first row")
			allIDs = append(allIDs, collectIDs(instancePage.Rows)...)
			page.After = instancePage.Next
			if page.After == "" {
				return allIDs
			}
		}
	}
	forwardIDs, reverseIDs := readAllPages(datasource.Page{Limit: 100}),
		readAllPages(datasource.Page{Limit: 300, Reverse: true})
	slices.Reverse(reverseIDs)
	env.Equal(forwardIDs, reverseIDs)
	slices.Sort(expected)
	slices.Sort(forwardIDs)
	env.Equal(expected, forwardIDs)
}

func (w *testEnv) addTitledInstance(id int, age time.Duration, title string) {
	instance := w.newRunningInstance(id, age)
	instance.Title = title
	w.upsertInstances(instance)
}

func testLiteralSearch(env *testEnv) {
	for titleIndex, title := range []string{
		"100% sure", "100 of them", "a_b", "axb", "O'Brien", `back\slash!`, "Ünïcode 注文", "about 7001",
	} {
		env.addTitledInstance(7001+titleIndex, time.Hour, title)
	}
	env.addTitledInstance(7009, 72*time.Hour, "a_b")
	for search, expected := range map[string][]string{
		"0%": {"7001"}, "A_B": {"7003"}, "'": {"7005"}, `\`: {"7006"}, "!": {"7006"}, "注文": {"7007"},
		"7001": {"7001", "7008"}, "07001": nil, "' OR ''='": nil, "99999999999999999999": nil,
	} {
		env.Equal(expected, collectIDs(env.listInstances(datasource.InstanceFilter{Window: env.getLastDayWindow(),
			Search: search})), "search %q", search)
	}
	env.Empty(env.listInstances(datasource.InstanceFilter{Window: env.getLastDayWindow(), Search: "7009"}))
	env.Equal([]string{"7009"}, collectIDs(env.listInstances(datasource.InstanceFilter{
		Window: env.getLastDayWindow(), Search: "7009", ExactMatchIgnoresWindow: true,
	})))
}

func testFindByKey(env *testEnv) {
	specialKey := `q"\,{x}`
	for titleIndex, title := range []string{"k1", "k1", specialKey, "k12"} {
		env.addTitledInstance(titleIndex+1, time.Hour, title)
	}
	keys := datasource.KeyMatch{Values: []string{"k1", specialKey, "absent"}}
	instancesByKey, err := env.source.FindInstancesByKey(env.ctx, keys, env.getLastDayWindow())
	env.NoError(err)
	env.Len(instancesByKey, 2)
	env.ElementsMatch([]string{"1", "2"}, collectIDs(instancesByKey["k1"]))
	env.Equal([]string{"3"}, collectIDs(instancesByKey[specialKey]))
	env.ElementsMatch([]string{"1", "2", "3"}, collectIDs(env.listInstances(datasource.InstanceFilter{Keys: keys})))
	_, err = env.source.ReadInstanceDetail(env.ctx, "1")
	env.NoError(err)
}

func testTasks(env *testEnv) {
	_, err := env.source.ListTasks(env.ctx, datasource.TaskFilter{}, datasource.Page{Limit: 1})
	if env.isUnsupported(err) {
		return
	}
	owner, deletedOwner := env.newRunningInstance(12, 50*time.Hour), env.newRunningInstance(120, 50*time.Hour)
	env.upsertInstances(owner)
	env.True(env.insertRows(env.fixture.TaskRows(fixture.Task{
		ID: 1, Owner: owner, Title: "Approve", Created: env.getLocalTimeAgo(49 * time.Hour),
	})))
	env.True(env.insertRows(env.fixture.TaskRows(fixture.Task{
		ID: 2, Owner: owner, Title: "Sign", Created: env.getLocalTimeAgo(48 * time.Hour),
		Ended: env.getLocalTimeAgo(47 * time.Hour),
	})))
	listIDs := func(filter datasource.TaskFilter) (taskIDs []string) {
		for task, err := range datasource.All(env.ctx, env.source.ListTasks, filter) {
			env.NoError(err)
			taskIDs = append(taskIDs, task.ID)
			env.Equal(orderProcess.Name, task.Process.Name)
			env.NotEmpty(task.State)
			env.Equal(task.ID == "3", task.Orphaned)
		}
		return taskIDs
	}
	env.Equal([]string{"2", "1"}, listIDs(datasource.TaskFilter{InstanceIDs: []string{"12"}}))
	env.Equal([]string{"1"}, listIDs(datasource.TaskFilter{Open: true}))
	env.Equal([]string{"1"}, listIDs(datasource.TaskFilter{Search: "PROV"}))
	env.Equal([]string{"2"}, listIDs(datasource.TaskFilter{EndedBefore: env.now.Add(-46 * time.Hour)}))
	env.Empty(listIDs(datasource.TaskFilter{EndedBefore: env.now.Add(-47 * time.Hour)}))

	if !env.fixture.NoOrphans && env.insertRows(env.fixture.TaskRows(fixture.Task{
		ID: 3, Owner: deletedOwner, Title: "Lost", Created: env.getLocalTimeAgo(time.Hour),
		Ended: env.getLocalTimeAgo(time.Hour),
	})) {
		env.insertRows(env.fixture.TaskRows(fixture.Task{
			ID: 4, Owner: deletedOwner, Title: "Too young to tell", Created: env.getLocalTimeAgo(time.Minute),
			Ended: env.getLocalTimeAgo(time.Minute),
		}))
		env.Equal([]string{"3"}, listIDs(datasource.TaskFilter{Orphaned: true}))
		env.Equal([]string{"4", "3", "2", "1"}, listIDs(datasource.TaskFilter{}))
	}
}
