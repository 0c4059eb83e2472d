package io.penstock.test.simulation;

import io.penstock.Completion;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One side's puts, gets and atomics, and the model of them. Each ordered sequence has an area of
 * the peer's region to itself, which must behave as if its operations ran one by one.
 */
final class RemoteMemory {
  static final int AREA = 4096;
  static final int AREAS = 8;
  static final int SIZE = AREA * AREAS;
  static final long KEY = 7;
  static final Set<Reason> ALLOWED =
      Set.of(Reason.LIMIT_EXCEEDED, Reason.REGION_CLOSED, Reason.OUT_OF_BOUNDS);

  /** Where an area's last word lies, which only fences are checked with. */
  static final int FLAG = AREA - Long.BYTES;

  /** An operation, and what its end must show. The last step is for after its call has returned. */
  record Step(Operation operation, Consumer<Completion> onEnd, Runnable afterCall) {}

  /** A part of the peer's region, and what it holds after the operations that have ended. */
  final class Area {
    final long base;
    private final ByteBuffer model = ByteBuffer.allocate(AREA).order(ByteOrder.LITTLE_ENDIAN);

    Area(int index) {
      base = (long) index * AREA;
    }

    private void wrote(int at, byte[] bytes) {
      model.put(at, bytes);
      writes++;
    }

    private void read(int at, ByteBuffer found) {
      side.world.expect(
          model.slice(at, found.remaining()).equals(found),
          side + " got bytes that are not those of its earlier operations");
    }

    private void swapped(int at, long found, long expected, long value) {
      side.world.expect(found == model.getLong(at), side + " had an atomic find a wrong word");
      model.putLong(at, expected == ADD ? found + value : found == expected ? value : found);
      writes++;
    }

    Step nextStep() {
      int length = side.anyLength() % FLAG;
      int at = side.world.below(FLAG - length + 1);
      switch (side.world.below(7)) {
        case 0, 1, 2 -> {
          byte[] bytes = World.pattern(side.world.below(999), length);
          Payload payload = new Payload(side, bytes);
          return new Step(
              payload.putOperation(remote, base + at),
              ifSuccess(done -> wrote(at, bytes)),
              payload::reuse);
        }
        case 3, 4 -> {
          Region into = side.lend(new byte[length], () -> {});
          ByteBuffer view = into.asByteBuffer();
          return new Step(
              Operation.get(remote, base + at, side.split(into)),
              ifSuccess(done -> read(at, view)).andThen(done -> into.close()),
              () -> {});
        }
        case 5 -> {
          int word = Math.min(at, FLAG - 8) & -8;
          long expected = side.world.oneIn(2) ? ADD : model.getLong(word);
          Operation atomic =
              expected == ADD
                  ? Operation.fetchAdd(remote, base + word, length)
                  : Operation.compareAndSwap(remote, base + word, expected, length);
          return new Step(
              atomic, ifSuccess(done -> swapped(word, done.value(), expected, length)), () -> {});
        }
        default -> {
          return new Step(
              Operation.put(remote, SIZE, new byte[1]),
              ifSuccess(done -> side.world.faults.add("a put beyond the end succeeded")),
              () -> {});
        }
      }
    }
  }

  private static final long ADD = Long.MIN_VALUE;

  Region region;
  RemoteRegion remote;
  long writes;
  final Area manual = new Area(0);
  private final Side side;
  private final Area monos = new Area(1);
  private final List<Probe<?>> monoProbes = new ArrayList<>();
  private ByteBuffer own;
  private int areas = 2;
  private long counted;
  private final List<Probe<?>> submissions = new ArrayList<>();

  RemoteMemory(Side side) {
    this.side = side;
  }

  private static Consumer<Completion> ifSuccess(Consumer<Completion> check) {
    return done -> {
      if (done.isSuccess()) {
        check.accept(done);
      }
    };
  }

  void export() {
    region =
        side.lend(
            new byte[SIZE], () -> own = null, RegionOption.key(KEY), RegionOption.countWrites());
    own = region.asByteBuffer();
    region.remoteWrites().subscribe(total -> counted = total);
  }

  /** Attaches; the first result is kept for operations, and later ones are closed or cancelled. */
  void attach() {
    Probe<RemoteRegion> probe =
        new Probe<>(side, "attach", remote == null ? 1 : side.world.below(2));
    probe.cancellable = remote != null;
    probe.allowed = Set.of(Reason.UNKNOWN_KEY);
    probe.onItem =
        attached -> {
          if (remote == null) {
            remote = attached;
          } else {
            attached.close();
          }
        };
    side.act(() -> side.endpoint.attach(KEY).subscribe(probe));
  }

  private <T> Probe<T> monoProbe(String name) {
    Probe<T> probe = new Probe<>(side, name, 1);
    probe.cancellable = false;
    probe.allowed = ALLOWED;
    monoProbes.add(probe);
    return probe;
  }

  void mono() {
    int length = side.anyLength() % FLAG;
    int at = side.world.below(FLAG - length + 1);
    if (side.world.oneIn(2)) {
      byte[] bytes = World.pattern(side.world.below(999), length);
      Payload payload = new Payload(side, bytes);
      Probe<Void> probe = monoProbe("put");
      probe.onEnd.add(
          error -> {
            if (error == null) {
              monos.wrote(at, bytes);
            }
          });
      side.act(
          () -> {
            payload.put(remote, monos.base + at).subscribe(probe);
            payload.reuse();
          });
    } else {
      Probe<byte[]> probe = monoProbe("get");
      probe.onItem = found -> monos.read(at, ByteBuffer.wrap(found));
      side.act(() -> remote.get(monos.base + at, length).subscribe(probe));
    }
  }

  void flush() {
    List<Probe<?>> earlier = List.copyOf(monoProbes);
    long sent = side.link.messagesSent;
    Probe<Void> probe = new Probe<>(side, "flush", 1);
    probe.onEnd.add(
        error -> {
          side.world.expect(
              error != null || earlier.stream().allMatch(done -> done.ended),
              "a flush passed an earlier put or get");
          side.world.expect(
              error != null || side.other.link.messagesArrived >= sent,
              "a flush passed an earlier message");
        });
    side.act(() -> side.endpoint.flush().subscribe(probe));
  }

  /**
   * Submits one-sided operations, among them triples of put, fence and a message that announces the
   * put.
   */
  void submit() {
    if (areas == AREAS) {
      return;
    }
    Area area = new Area(areas++);
    Messages.Sender sender = side.messages.newSender(side.world.below(Messages.IDS));
    Queue<Step> planned = new ArrayDeque<>();
    Queue<Step> running = new ArrayDeque<>();
    Probe<Completion> probe = new Probe<>(side, "submit", side.anyDemand());
    Source<Operation> source =
        new Source<>(
            side,
            side.world.below(25),
            index -> {
              if (planned.isEmpty()) {
                planned.addAll(
                    side.world.oneIn(4) ? announcement(area, sender) : List.of(area.nextStep()));
              }
              running.add(planned.element());
              return planned.remove().operation();
            });
    source.allowance =
        () ->
            Math.min(
                probe.requested,
                probe.received + side.host.endpointSettings().queues().completionQueueDepth());
    probe.allowed = ALLOWED;
    probe.onItem =
        done -> {
          Step step = running.remove();
          side.world.expect(done.operation() == step.operation(), "a completion came out of order");
          if (!done.isSuccess()) {
            probe.checkError(done.error());
          }
          step.onEnd().accept(done);
          step.afterCall().run();
        };
    probe.onEnd.add(
        error ->
            side.world.expect(
                running.isEmpty() || side.world.disturbed,
                "a submit ended without all its completions"));
    submissions.add(probe);
    side.act(() -> side.endpoint.submit(source).subscribe(probe));
  }

  private List<Step> announcement(Area area, Messages.Sender sender) {
    int serial = sender.serials;
    long[] seen = {Long.MAX_VALUE};
    boolean[] ordered = {false, false};
    Runnable check =
        () ->
            side.world.expect(
                !ordered[0] || !ordered[1] || seen[0] > serial,
                "a message passed the put before its fence");
    sender.onArrival.put(
        serial,
        () -> {
          ByteBuffer target = side.other.memory.own;
          seen[0] =
              target == null || !side.other.memory.isOpen()
                  ? Long.MAX_VALUE
                  : target.getLong((int) area.base + FLAG);
          check.run();
        });
    byte[] flag =
        ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(serial + 1L).array();
    return List.of(
        new Step(
            Operation.put(remote, area.base + FLAG, flag),
            ifSuccess(
                done -> {
                  ordered[0] = true;
                  writes++;
                }),
            () -> {}),
        new Step(Operation.fence(), ifSuccess(done -> ordered[1] = true), check),
        new Step(
            Operation.send(sender.id, sender.next()),
            done -> sender.ended(serial, done.error()),
            () -> {}));
  }

  private boolean isOpen() {
    return side.host.regions().find(KEY) != null;
  }

  /** Checks the peer's count of writes, once all has come to rest. */
  void verify() {
    long total = side.other.memory.counted;
    boolean exact = submissions.stream().noneMatch(probe -> probe.cancelled);
    side.world.expect(
        exact ? total == writes : total >= writes,
        "the owner counted " + total + " writes, and " + writes + " succeeded");
  }
}
