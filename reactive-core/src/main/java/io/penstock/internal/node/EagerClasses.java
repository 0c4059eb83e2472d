package io.penstock.internal.node;

import io.penstock.Node;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The classes with static initializers that an open endpoint may be the first to use. One whose
 * initializer meets a full heap is lost for as long as the JVM runs, so these are initialized with
 * the first node. {@code FullHeapTest} finds any that is missing.
 */
final class EagerClasses {
  private static final Logger LOG = LoggerFactory.getLogger(EagerClasses.class);

  /** By name, since most are private to their packages. Each stands for its nested classes too. */
  private static final List<String> NAMES =
      List.of(
          "Operation",
          "Status",
          "call.Client",
          "call.Topic",
          "internal.budget.Reservation",
          "internal.call.IncomingCall",
          "internal.call.OutgoingCall",
          "internal.codec.CodecCalls",
          "internal.codec.DefaultLoan",
          "internal.codec.EncodedValue",
          "internal.codec.RawMemory",
          "internal.codec.Utf8Codec",
          "internal.endpoint.DefaultCapabilities",
          "internal.endpoint.DefaultStats",
          "internal.endpoint.Ending",
          "internal.endpoint.EndingSteps",
          "internal.endpoint.LastReaders",
          "internal.loop.NonBlockingMark",
          "internal.loop.ProgressLoop",
          "internal.loop.Visits",
          "internal.loop.Waiter",
          "internal.memory.Collected",
          "internal.memory.DataCursor",
          "internal.memory.FileMemory",
          "internal.memory.HostMemory",
          "internal.memory.KernelCopy",
          "internal.memory.Memory",
          "internal.memory.ReadOnlyFile",
          "internal.memory.RegionSpec",
          "internal.memory.Slab",
          "internal.operation.DefaultOperation",
          "internal.pending.InFlightOperation",
          "internal.pending.SendLane",
          "internal.reactor.Blocked",
          "internal.reactor.Errors",
          "internal.receive.GrantedRanges",
          "internal.receive.InboundOffers",
          "internal.receive.MessageBuffer",
          "internal.receive.UnreadMessages",
          "internal.rma.OneSidedLane",
          "internal.send.IdLane",
          "internal.shared.PeerSlab",
          "internal.source.HandoffRing",
          "internal.source.SendSubscriber",
          "internal.topic.Feed",
          "spi.os.RetiredRanges",
          "spi.os.Words");

  private EagerClasses() {}

  static void initialize() {
    for (String name : NAMES) {
      try {
        for (Class<?> member :
            Class.forName(Node.class.getPackageName() + "." + name).getNestMembers()) {
          Class.forName(member.getName());
        }
      } catch (ClassNotFoundException e) {
        // A tool has shrunk or renamed the jar, which works all the same.
        LOG.debug("{} is initialized at its first use", name, e);
      }
    }
  }
}
