// Command runengine runs a real engine for manual testing, and prints a bpmtop config for it.
//
//	go run ./internal/tools/runengine [operaton|flowable] > engine.toml
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"

	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

const outageName = "gateway"

func main() {
	log.SetFlags(0)
	if err := runEngine(strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func runEngine(name string) error {
	products := []engine.Product{engine.Operaton, engine.Flowable}
	index := slices.IndexFunc(products, func(p engine.Product) bool { return name == "" || p.Name == name })
	if index < 0 {
		return errors.New("usage: runengine [operaton|flowable]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	log.Printf("Starting PostgreSQL and %s. The first run downloads the engine with Maven.", products[index].Name)
	server, err := testenv.StartPostgres(ctx, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	if err != nil {
		return err
	}
	defer server.Stop()
	runningEngine, err := engine.Start(ctx, products[index], server.DSN("postgres"))
	if err != nil {
		return err
	}
	defer runningEngine.Stop()
	if err := seedInstances(ctx, runningEngine); err != nil {
		return err
	}
	fmt.Print(runningEngine.FormatConfig())
	log.Printf("Ready. Some orders fail until you run: curl -X DELETE %s", runningEngine.FormatOutageURL(outageName))
	log.Print("Ctrl-C stops the engine and removes its data.")
	<-ctx.Done()
	return nil
}

func seedInstances(ctx context.Context, runningEngine *engine.Engine) error {
	processes := []string{"order", "order", "refund", "shipment", "approval", "invoice", "ping"}
	for instanceIndex := range 10 * len(processes) {
		request := engine.StartRequest{Process: processes[instanceIndex%len(processes)],
			BusinessKey: fmt.Sprintf("LAB-%03d", instanceIndex)}
		if instanceIndex%3 == 0 {
			request.Variables = map[string]string{"outage": outageName}
		}
		if _, err := runningEngine.StartInstance(ctx, request); err != nil {
			return err
		}
	}
	return nil
}
