package io.penstock.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.MessageLane;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Promise;
import java.util.function.Function;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** The subscription of a {@code Mono} that sends one message through a station's pending queue. */
final class Posting extends Promise<Void> implements Work.Owner {
  private final Flow flow;
  private final Work work;
  private final Function<Work, MessageLane> router;
  private boolean posted;

  private Posting(
      Flow flow,
      CoreSubscriber<? super Void> subscriber,
      Work work,
      Function<Work, MessageLane> router) {
    super(flow.loop(), subscriber);
    this.flow = flow;
    this.work = work;
    this.router = router;
  }

  /** The router runs on the progress thread, and may throw. */
  static Mono<Void> of(Flow flow, byte[] message, Function<Work, MessageLane> router) {
    requireNonNull(message, "message");
    return Cold.mono(
        subscriber -> {
          Work work = new Work().load(message, ArrayCodec.INSTANCE);
          flow.handOver(work);
          new Posting(flow, subscriber, work, router).open(flow.isDirect());
        });
  }

  @Override
  protected void start() {
    posted = true;
    flow.takeOver(work);
    try {
      flow.lifetime().checkOpen();
      if (work.error() == null) {
        flow.post(router.apply(work), work, this);
      } else {
        onFinished(work);
      }
    } catch (PenstockException e) {
      settle(null, e);
    }
  }

  @Override
  protected void stop() {
    if (posted) {
      flow.arbiter().withdraw(work, Work.WITHDRAWN);
    } else {
      flow.takeOver(work);
    }
  }

  @Override
  public void onFinished(Work finished) {
    settle(null, finished.error());
  }
}
