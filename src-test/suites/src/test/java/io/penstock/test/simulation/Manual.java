package io.penstock.test.simulation;

import io.penstock.Completion;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * One side's use of {@code tryPost}, the pending queue and {@code completions()}, and the model of
 * it.
 */
final class Manual {
  private final Side side;
  private final Map<Operation, RemoteMemory.Step> owed = new HashMap<>();
  private final Set<Operation> added = new HashSet<>();
  private Probe<Completion> reader;

  Manual(Side side) {
    this.side = side;
  }

  void read(long demand) {
    Probe<Completion> probe = new Probe<>(side, "completions", demand);
    reader = probe;
    probe.finite = false;
    probe.cancellable = false;
    probe.allowed = RemoteMemory.ALLOWED;
    probe.onItem =
        done -> {
          RemoteMemory.Step step = owed.remove(done.operation());
          side.world.expect(step != null, "a completion came that was not owed");
          if (!done.isSuccess()) {
            probe.checkError(done.error());
          }
          if (step != null) {
            step.onEnd().accept(done);
          }
        };
    side.act(() -> side.endpoint.completions().subscribe(probe));
  }

  private RemoteMemory.Step message() {
    Messages.Sender sender = side.messages.single(side.world.below(Messages.IDS));
    int serial = sender.serials;
    Payload payload = new Payload(side, sender.next());
    return new RemoteMemory.Step(
        payload.sendOperation(sender.id),
        done -> sender.ended(serial, done == null ? null : done.error()),
        payload::reuse);
  }

  /**
   * Posts as a UCT program does: try, add after {@code NO_RESOURCE}, and try again after {@code
   * BUSY}.
   */
  void post() {
    boolean isMessage = side.world.oneIn(2);
    RemoteMemory.Step step = isMessage ? message() : side.memory.manual.nextStep();
    side.loop.enqueue(
        () -> {
          try {
            Status status = side.endpoint.tryPost(step.operation());
            while (status == Status.NO_RESOURCE) {
              status = side.endpoint.pending().add(step.operation());
              if (status == Status.BUSY) {
                status = side.endpoint.tryPost(step.operation());
              } else {
                added.add(step.operation());
              }
            }
            if (status == Status.IN_PROGRESS) {
              owed.put(step.operation(), step);
            } else if (isMessage) {
              step.onEnd().accept(null);
            } else {
              // Only work of length 0 is done at once here, and the model need only count it.
              side.memory.writes += step.operation().toString().contains("PUT") ? 1 : 0;
            }
          } catch (PenstockException e) {
            reader.checkError(e);
          }
          step.afterCall().run();
        });
  }

  void purge() {
    Probe<Operation> probe = new Probe<>(side, "purge", side.anyDemand());
    probe.onItem =
        operation -> {
          RemoteMemory.Step step = owed.remove(operation);
          side.world.expect(
              step != null && added.remove(operation), "purge handed back what add had not queued");
          if (step != null) {
            step.onEnd()
                .accept(new Purged(operation, new PenstockException(Reason.CANCELLED, "purged")));
          }
        };
    side.act(() -> side.endpoint.pending().purge().subscribe(probe));
  }

  private record Purged(Operation operation, PenstockException error) implements Completion {
    @Override
    public boolean isSuccess() {
      return false;
    }

    @Override
    public long value() {
      return 0;
    }
  }

  void whenReady() {
    Probe<Void> probe = new Probe<>(side, "whenReady", 1);
    Operation operation =
        Operation.send(side.world.below(Messages.IDS), new byte[side.anyLength()]);
    side.act(() -> side.endpoint.pending().whenReady(operation).subscribe(probe));
  }

  void verify() {
    side.world.expect(owed.isEmpty(), side + " is owed " + owed.size() + " completions");
  }
}
