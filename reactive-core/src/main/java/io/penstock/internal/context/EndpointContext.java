package io.penstock.internal.context;

import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.codec.ArrayPool;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.Pollable;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SlabPool;
import io.penstock.internal.shared.LentBlocks;
import io.penstock.internal.shared.Loans;
import io.penstock.internal.shared.MappedSlabs;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.RunWriter;
import io.penstock.spi.Link;

/** The few things that every part of one endpoint needs. */
public final class EndpointContext {
  /** The endpoint, as its parts see it. */
  public interface Owner extends MemoryAccount.Holder {
    /** Has the endpoint make a round soon. */
    void wake();

    /** Ends the endpoint in its next round. */
    void fail(Throwable error);
  }

  public final Owner owner;

  /** The endpoint, as its loop sees it. */
  public final Pollable pollable;

  public final ProgressLoop loop;
  public final Link link;

  /** What this side has announced, and holds the peer to. */
  public final ConnectionLimits own;

  /** What the peer has announced. */
  public final ConnectionLimits peer;

  public final FrameWriter writer;
  public final CodecRunner encoders;

  /** Decoders have a runner of their own, since a subscriber may send from inside one. */
  public final CodecRunner decoders;

  public final TrafficCounters counters;
  public final Lifecycle lifecycle;
  public final MemoryAccount account;
  public final Turn turn;
  public final SlabPool slabs;
  public final LentBlocks lent;
  public final MappedSlabs mapped;
  public final Loans loans;

  private final RunWriter run;

  public <E extends Pollable & Owner> EndpointContext(
      E owner,
      ProgressLoop loop,
      Link link,
      ConnectionLimits own,
      ConnectionLimits peer,
      NodeMemory memory) {
    this.owner = owner;
    pollable = owner;
    this.loop = loop;
    this.link = link;
    this.own = own;
    this.peer = peer;
    counters = new TrafficCounters(link.limits().maxShort());
    writer = new FrameWriter(link, counters, owner::wake, owner::fail);
    run = writer.run();
    lifecycle = new Lifecycle(owner::wake);
    account = new MemoryAccount(memory, loop, owner);
    turn = new Turn(loop, owner::wake);
    slabs = link.shares() ? new SlabPool(account.messages, false) : SlabPool.NONE;
    lent = new LentBlocks(link, writer, slabs);
    mapped = new MappedSlabs(link, writer, this::run);
    ArrayPool copies = new ArrayPool();
    loans = new Loans(loop, account.messages, owner, copies);
    encoders = new CodecRunner(copies, slabs).retainingIn(loans.retained);
    decoders = new CodecRunner().retainingIn(loans.retained);
  }

  /**
   * Returns whether the caller may touch the endpoint's state: on its thread, and not inside an
   * encoder, which runs in the middle of a write. Any thread may call this.
   */
  public boolean isDirect() {
    return loop.inLoop() && !run.isEncoding() && !encoders.isOpen();
  }

  /** Runs a task now if the caller {@link #isDirect}, and else on the progress thread. */
  public void run(Runnable task) {
    if (isDirect()) {
      task.run();
    } else {
      loop.enqueue(task);
    }
  }

  /**
   * Fails the endpoint, because the heap ran out in its code that a program's source had called.
   * Returns the error, to be thrown on. Once it has passed through the source, nobody could tell it
   * from the source's own, which fails only that source's work.
   */
  public OutOfMemoryError onFullHeap(OutOfMemoryError error) {
    if (loop.inLoop()) {
      owner.fail(error);
    }
    return error;
  }
}
