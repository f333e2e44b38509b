// Asks a Bellman server when to repair a machine. The script `run` generates the stubs.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"time"

	pb "bellman/v1"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A working machine earns 10 a day and breaks one day in five. A repair costs 20.
var machine = &pb.Model{
	Criterion: &pb.Criterion{Discount: proto.Float64(0.9)},
	Transitions: []*pb.Transition{
		{State: "working", Action: "run", NextState: "working", Probability: 0.8, Reward: 10},
		{State: "working", Action: "run", NextState: "broken", Probability: 0.2, Reward: 10},
		{State: "broken", Action: "wait", NextState: "broken", Probability: 1},
		{State: "broken", Action: "repair", NextState: "working", Probability: 1, Reward: -20},
	},
}

// solve prints each state's best action and value.
func solve(ctx context.Context, planner pb.PlannerServiceClient, model *pb.Model) error {
	created, err := planner.CreateSession(ctx, &pb.CreateSessionRequest{Model: model, Temporary: true})
	if err != nil {
		return err
	}
	session := created.Session.Name
	defer planner.DeleteSession(ctx, &pb.DeleteSessionRequest{Session: session})

	events, err := planner.Solve(ctx, &pb.SolveRequest{Session: session})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if states := event.GetStates(); states != nil {
			for i, name := range states.StateNames {
				fmt.Printf("%s: %s, worth %.4f\n", name, states.ActionNames[i], states.Values[i])
			}
		}
		if result := event.GetResult(); result != nil {
			fmt.Printf("converged: %t, error at most %.1e\n", result.Converged, result.ErrorBound)
		}
	}
}

func main() {
	server := flag.String("server", "localhost:50051", "the address of bellmand")
	flag.Parse()
	connection, err := grpc.Dial(*server, grpc.WithInsecure(), grpc.WithNoProxy())
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := solve(ctx, pb.NewPlannerServiceClient(connection), machine); err != nil {
		log.Fatal(err)
	}
}
