package io.penstock.internal.loop;

/** A task that waits in its loop at most once, however often it is asked for. */
public abstract class LoopTask implements Runnable {
  private final ProgressLoop loop;
  private boolean scheduled;

  protected LoopTask(ProgressLoop loop) {
    this.loop = loop;
  }

  /** Has {@link #step} run soon. For the progress thread only. */
  public final void schedule() {
    if (!scheduled) {
      loop.execute(this);
      scheduled = true;
    }
  }

  @Override
  public final void run() {
    scheduled = false;
    step();
  }

  protected abstract void step();
}
