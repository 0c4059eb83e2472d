package io.penstock.internal.pending;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.pending.InFlightOperation.State;
import io.penstock.internal.pending.SendLane.Advance;
import io.penstock.internal.testing.ScriptedPeer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each transition of an operation, in a lane that does what the test says. */
class InFlightOperationTest {
  private final PenstockException ended = new PenstockException(Reason.CLOSED, "ended");

  @AutoClose
  private final ScriptedPeer peer = new ScriptedPeer(Node.builder(), ScriptedPeer.limits(1000));

  private final SendScheduler scheduler =
      new SendScheduler(peer.newContext(), new QueueLimits(2, 100, 1), () -> true);
  private final TestLane lane = new TestLane(scheduler);
  private final List<String> heard = new ArrayList<>();

  private static final class TestLane extends SendLane {
    Advance answer = Advance.DONE;
    boolean postsSegment;

    TestLane(SendScheduler scheduler) {
      super(scheduler);
    }

    @Override
    protected boolean accepts(InFlightOperation op) {
      return answer == Advance.DONE;
    }

    @Override
    protected Advance advance(InFlightOperation op) {
      if (answer == Advance.DONE || answer == Advance.MORE) {
        op.begin();
      }
      if (postsSegment) {
        op.segmentPosted();
      }
      return answer;
    }

    @Override
    protected void onFinished(InFlightOperation op) {}
  }

  private InFlightOperation post(String name) {
    InFlightOperation op = new InFlightOperation().load(new byte[1], ByteArrayCodec.INSTANCE);
    assertThat(op.is(State.NEW)).isTrue();
    scheduler.post(
        lane,
        op,
        new InFlightOperation.Owner() {
          @Override
          public void onStarted(InFlightOperation started) {
            heard.add(name + " started");
          }

          @Override
          public void onFinished(InFlightOperation finished) {
            heard.add(name + " ended");
          }
        });
    return op;
  }

  @Test
  void oneThatItsLaneTakesFinishesWithinTheCall() {
    assertThat(post("a").is(State.FINISHED)).isTrue();
    assertThat(heard).containsExactly("a started", "a ended");
    assertThat(scheduler.isEmpty()).isTrue();
  }

  @Test
  void aPostedOneFinishesWithItsLastSegment() {
    lane.postsSegment = true;
    InFlightOperation op = post("a");
    assertThat(op.is(State.POSTED)).isTrue();
    assertThat(scheduler.withdraw(op, ended)).isFalse();
    op.segmentDone();
    assertThat(op.is(State.FINISHED)).isTrue();
    assertThat(op.error()).isNull();
  }

  @Test
  void queuedOnesStartInOrderAndNoNewOneOvertakesThem() {
    lane.answer = SendLane.Advance.NO_ROOM;
    assertThat(post("a").is(State.QUEUED)).isTrue();
    lane.answer = SendLane.Advance.DONE;
    assertThat(post("b").is(State.QUEUED)).isTrue();
    assertThat(scheduler.depth()).isEqualTo(2);
    scheduler.dispatch();
    assertThat(heard).containsExactly("a started", "a ended", "b started", "b ended");
    assertThat(scheduler.depth()).isZero();
  }

  @Test
  void aQueuedOneIsDroppedWithoutStarting() {
    lane.answer = SendLane.Advance.BLOCKED;
    InFlightOperation op = post("a");
    assertThat(scheduler.withdraw(op, InFlightOperation.WITHDRAWN)).isTrue();
    assertThat(op.is(State.DROPPED)).isTrue();
    assertThat(heard).containsExactly("a ended");
  }

  @Test
  void aStartedOneLeavesThePendingCountAndOnlyTheEndpointsEndFailsIt() {
    lane.answer = SendLane.Advance.MORE;
    InFlightOperation op = post("a");
    assertThat(op.is(State.STARTED)).isTrue();
    assertThat(scheduler.depth()).isZero();
    scheduler.withdrawAll(ended);
    assertThat(op.is(State.STARTED)).isTrue();
    scheduler.failAll(ended);
    assertThat(op.is(State.FINISHED)).isTrue();
    assertThat(op.error()).isSameAs(ended);
  }

  @Test
  void oneBeyondTheQueuesBoundIsDropped() {
    lane.answer = SendLane.Advance.BLOCKED;
    post("a");
    post("b");
    assertThat(post("c").error().reason()).isEqualTo(Reason.LIMIT_EXCEEDED);
    assertThat(scheduler.depth()).isEqualTo(2);
  }
}
