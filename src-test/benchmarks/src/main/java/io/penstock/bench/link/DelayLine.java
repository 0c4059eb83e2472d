package io.penstock.bench.link;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * One direction of a delayed connection. One thread reads into a ring, and another writes each read
 * out when it is due. Both block while they have nothing to do, and a full ring stops the reads.
 */
final class DelayLine implements Closeable {
  private static final int CAPACITY = 32 << 20;
  private static final int LONGEST_READ = 1 << 20;
  private static final int MOST_READS = 1 << 16;

  /** The next bytes of the ring, or with a negative length the end of the input. */
  private record Read(int length, long dueNanos) {}

  private final SocketChannel from;
  private final SocketChannel to;
  private final long delayNanos;
  private final ByteBuffer ring = ByteBuffer.allocateDirect(CAPACITY);
  private final Semaphore room = new Semaphore(CAPACITY);
  private final BlockingQueue<Read> reads = new ArrayBlockingQueue<>(MOST_READS);
  private final Thread reader = new Thread(this::readAll, "link-read");
  private final Thread writer = new Thread(this::writeAll, "link-write");

  private DelayLine(SocketChannel from, SocketChannel to, Duration delay) {
    this.from = from;
    this.to = to;
    delayNanos = delay.toNanos();
  }

  static DelayLine start(SocketChannel from, SocketChannel to, Duration delay) {
    DelayLine line = new DelayLine(from, to, delay);
    line.reader.setDaemon(true);
    line.writer.setDaemon(true);
    line.reader.start();
    line.writer.start();
    return line;
  }

  private void readAll() {
    ByteBuffer view = ring.duplicate();
    try {
      for (int at = 0, length = 0; length >= 0; at = (at + length) % CAPACITY) {
        int most = Math.min(LONGEST_READ, CAPACITY - at);
        room.acquire(most);
        length = read(view.limit(at + most).position(at));
        room.release(most - Math.max(0, length));
        reads.put(new Read(length, System.nanoTime() + delayNanos));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Reads, and takes a reset for the end of the input, which the other end then sees. */
  private int read(ByteBuffer into) {
    try {
      return from.read(into);
    } catch (IOException e) {
      return -1;
    }
  }

  private void writeAll() {
    ByteBuffer view = ring.duplicate();
    try {
      int at = 0;
      for (int length = takeDue(at); length >= 0; length = takeDue(at)) {
        view.limit(at + length).position(at);
        while (view.hasRemaining()) {
          to.write(view);
        }
        room.release(length);
        at = (at + length) % CAPACITY;
      }
      to.shutdownOutput();
    } catch (IOException e) {
      // The receiver is gone. Interrupting a read closes its socket, which tells the sender.
      reader.interrupt();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits for the next read to fall due, and returns its length with that of others now due. */
  private int takeDue(int at) throws InterruptedException {
    Read first = reads.take();
    long now = System.nanoTime();
    for (; first.dueNanos() - now > 0; now = System.nanoTime()) {
      LockSupport.parkNanos(first.dueNanos() - now);
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
    int length = first.length();
    while (length >= 0 && length < LONGEST_READ && at + length < CAPACITY) {
      Read next = reads.peek();
      if (next == null || next.length() < 0 || next.dueNanos() - now > 0) {
        break;
      }
      length += reads.remove().length();
    }
    return length;
  }

  @Override
  public void close() {
    reader.interrupt();
    writer.interrupt();
  }
}
