// The other end of statusfold's event driver, built from OCM's own SDK.
//
//	interop mqtt CONFIG    an agent that speaks only when asked to resync
//	interop grpc ADDRESS   a source-facing server that does the same
//
// Each prints "ready" once it listens.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/cloudevents/sdk-go/v2/binding"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/clients/statushash"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/clients/work/agent/codec"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/clients/work/payload"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/generic/clients"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/generic/options/builder"
	pb "open-cluster-management.io/sdk-go/pkg/cloudevents/generic/options/grpc/protobuf/v1"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/generic/options/grpc/protocol"
	genericpayload "open-cluster-management.io/sdk-go/pkg/cloudevents/generic/payload"
	"open-cluster-management.io/sdk-go/pkg/cloudevents/generic/types"
)

const (
	source  = "retail"
	cluster = "edge-1"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: interop mqtt CONFIG | interop grpc ADDRESS")
	}
	run := map[string]func(string) error{"mqtt": runAgent, "grpc": runServer}[os.Args[1]]
	if run == nil {
		log.Fatalf("unknown transport %q", os.Args[1])
	}
	log.Fatal(run(os.Args[2]))
}

// work has a Deployment with two of three replicas available.
func work() *workv1.ManifestWork {
	status := `{"observedGeneration":7,"replicas":3,"updatedReplicas":3,"readyReplicas":2,"availableReplicas":2}`
	conditions := []metav1.Condition{
		{Type: "Applied", Status: metav1.ConditionTrue, Reason: "Applied", ObservedGeneration: 4},
		{Type: "Available", Status: metav1.ConditionTrue, Reason: "Available", ObservedGeneration: 4},
	}
	entry := workv1.ManifestCondition{
		ResourceMeta: workv1.ManifestResourceMeta{Group: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web"},
		Conditions:   conditions,
		StatusFeedbacks: workv1.StatusFeedbackResult{Values: []workv1.FeedbackValue{
			{Name: "status", Value: workv1.FieldValue{Type: workv1.JsonRaw, JsonRaw: &status}},
		}},
	}
	labels := map[string]string{"app": "shop", "cloudevents.open-cluster-management.io/originalsource": source}
	return &workv1.ManifestWork{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: cluster, UID: "work-1", Generation: 4, Labels: labels},
		Status: workv1.ManifestWorkStatus{
			Conditions:     conditions,
			ResourceStatus: workv1.ManifestResourceStatus{Manifests: []workv1.ManifestCondition{entry}},
		},
	}
}

type lister struct{}

func (lister) List(context.Context, types.ListOptions) ([]*workv1.ManifestWork, error) {
	return []*workv1.ManifestWork{work()}, nil
}

func runAgent(configPath string) error {
	_, config, err := builder.NewConfigLoader("mqtt", configPath).LoadConfig()
	if err != nil {
		return err
	}
	options, err := builder.BuildCloudEventsAgentOptions(config, cluster, cluster+"-agent", payload.ManifestBundleEventDataType)
	if err != nil {
		return err
	}
	ctx := context.Background()
	agent, err := clients.NewCloudEventAgentClient(ctx, options, lister{}, statushash.StatusHash, codec.NewManifestBundleCodec())
	if err != nil {
		return err
	}
	agent.Subscribe(ctx, func(context.Context, *workv1.ManifestWork) error {
		log.Fatal("a watcher sent a spec event")
		return nil
	})
	fmt.Println("ready")
	select {}
}

type server struct {
	pb.UnimplementedCloudEventServiceServer
	answers chan *pb.CloudEvent
}

func runServer(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	transport := grpc.NewServer()
	pb.RegisterCloudEventServiceServer(transport, &server{answers: make(chan *pb.CloudEvent, 1)})
	fmt.Println("ready")
	return transport.Serve(listener)
}

// Subscribe sends no headers before its first event, as older servers do.
func (s *server) Subscribe(request *pb.SubscriptionRequest, stream pb.CloudEventService_SubscribeServer) error {
	if request.Source != source || request.DataType != payload.ManifestBundleEventDataType.String() {
		return fmt.Errorf("unexpected subscription %v", request)
	}
	for answer := range s.answers {
		if err := stream.Send(answer); err != nil {
			return err
		}
	}
	return nil
}

// Publish answers only a valid status resync request that asks for every work.
func (s *server) Publish(ctx context.Context, request *pb.PublishRequest) (*emptypb.Empty, error) {
	event, err := binding.ToEvent(ctx, protocol.NewMessage(request.Event))
	if err != nil {
		return nil, err
	}
	if err := event.Validate(); err != nil {
		return nil, err
	}
	eventType, err := types.ParseCloudEventsType(event.Type())
	if err != nil {
		return nil, err
	}
	hashes, err := genericpayload.DecodeStatusResyncRequest(*event)
	if err != nil {
		return nil, err
	}
	isResync := eventType.SubResource == types.SubResourceStatus && eventType.Action == types.ResyncRequestAction
	if !isResync || event.Source() != source || len(hashes.Hashes) != 0 {
		text, _ := json.Marshal(event)
		return nil, fmt.Errorf("unexpected event %s", text)
	}

	eventType.Action = types.ResyncResponseAction
	status, err := codec.NewManifestBundleCodec().Encode(cluster+"-agent", *eventType, work())
	if err != nil {
		return nil, err
	}
	answer := &pb.CloudEvent{}
	if err := protocol.WritePBMessage(ctx, binding.ToMessage(status), answer); err != nil {
		return nil, err
	}
	s.answers <- answer
	return &emptypb.Empty{}, nil
}
