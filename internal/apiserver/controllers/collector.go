package controllers

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"

	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
)

const (
	collectorUser = accountPrefix + "generic-garbage-collector"
	workers       = 8
	// syncTimeout bounds the wait for a resource that cannot be listed, such as for want of its conversion webhook.
	syncTimeout = 5 * time.Second
)

// A Collector runs upstream's garbage collector on the resources that have
// objects. It starts with the first object that has an owner, or waits for its dependents.
type Collector struct {
	*admission.Handler
	Config
	changed chan struct{}

	mutex     sync.Mutex
	isStarted bool
	// caughtUp is closed once the collector watches what was in use at the last change. It is nil if there was none since.
	caughtUp, catchingUp chan struct{}
}

// NewCollector starts nothing.
func NewCollector(config Config) *Collector {
	return &Collector{Handler: admission.NewHandler(admission.Delete), Config: config, changed: make(chan struct{}, 1)}
}

// Start does nothing if the collector runs.
func (c *Collector) Start() {
	c.mutex.Lock()
	wasStarted := c.isStarted
	c.isStarted = true
	c.mutex.Unlock()
	if !wasStarted {
		c.ResourcesChanged()
		c.Tasks.Go(c.run)
	}
}

// ResourcesChanged has a running collector look again at which resources have objects.
func (c *Collector) ResourcesChanged() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.isStarted && c.caughtUp == nil {
		c.caughtUp = make(chan struct{})
		c.changed <- struct{}{}
	}
}

func (c *Collector) run(ctx context.Context) {
	client, objects, err := c.clientsFor(collectorUser)
	if err != nil {
		klog.ErrorS(err, "cannot start the garbage collector")
		return
	}
	informersStarted := make(chan struct{})
	close(informersStarted)
	monitors := newMonitors(c.Tasks, objects)
	upstream, err := garbagecollector.NewGarbageCollector(ctx, client, objects, c.Mapper, garbagecollector.DefaultIgnoredResources(), monitors, informersStarted)
	if err != nil {
		klog.ErrorS(err, "cannot start the garbage collector")
		return
	}
	c.Tasks.Go(func(ctx context.Context) { upstream.Run(ctx, workers, syncTimeout) })
	upstream.Sync(ctx, &changes{ctx: ctx, collector: c, upstream: upstream, monitors: monitors}, time.Millisecond)
}

// changes stands in for discovery. Upstream asks it in a loop, and it answers only after a change.
type changes struct {
	discovery.ServerResourcesInterface
	ctx       context.Context
	collector *Collector
	upstream  *garbagecollector.GarbageCollector
	monitors  *monitors
}

func (s *changes) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	c := s.collector
	// Upstream has taken up the last answer by now.
	if c.catchingUp != nil {
		const interval, immediate = 2 * time.Millisecond, true
		_ = wait.PollUntilContextTimeout(s.ctx, interval, syncTimeout, immediate, func(context.Context) (bool, error) {
			return s.upstream.IsSynced(klog.Background()), nil
		})
		close(c.catchingUp)
	}
	select {
	case <-c.changed:
	case <-s.ctx.Done():
		return nil, nil
	}
	c.mutex.Lock()
	c.catchingUp, c.caughtUp = c.caughtUp, nil
	c.mutex.Unlock()
	used := slices.DeleteFunc(c.Stored(), func(r builtin.Resource) bool { return !c.Storage.IsUsed(r.GroupResource()) })
	lists := asDiscovered(used)
	s.monitors.keepOnly(lists)
	return lists, nil
}

// Validate is called before each deletion. A user's waits until the collector watches all
// resources in use. Otherwise it might see an owner go whose dependents it should have orphaned.
func (c *Collector) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if user := request.GetUserInfo(); user != nil && user.GetName() == collectorUser {
		return c.spare(ctx, request)
	}
	c.mutex.Lock()
	rounds := []chan struct{}{c.catchingUp, c.caughtUp}
	c.mutex.Unlock()
	for _, round := range rounds {
		if round != nil {
			select {
			case <-round:
			case <-ctx.Done():
			case <-time.After(syncTimeout):
			}
		}
	}
	return nil
}

// spare refuses to collect an object whose owners were gone already in format 1, which had no collector.
func (c *Collector) spare(ctx context.Context, request admission.Attributes) error {
	dependent, err := meta.Accessor(request.GetOldObject())
	if err != nil {
		return nil
	}
	isKept, err := c.Storage.KeepsDependent(ctx, dependent)
	if isKept {
		return admission.NewForbidden(request, errors.New("it was stored without its owners, before crdsmith collected garbage"))
	}
	return err
}
