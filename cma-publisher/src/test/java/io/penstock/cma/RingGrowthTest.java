package io.penstock.cma;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.spi.EventLoop;
import io.penstock.spi.Packet;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Words;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class RingGrowthTest {
  private static final int GROWTH = RingLayout.SIZE - RingLayout.SMALL;
  private static final int BULK = 16 << 10;

  private final ByteBuffer memory = Natives.scratch(RingLayout.SIZE);
  private final Semaphore node = new Semaphore(2 * GROWTH);
  private final List<Runnable> timers = new ArrayList<>();
  private final Packet packet = new Packet();
  private final RingGrowth growth = new RingGrowth(loop(), node, this::free);
  private final RingWriter writer = new RingWriter(memory, 0, growth);
  private final RingReader reader = new RingReader(memory, 0);
  private long nanos;
  private int touched;
  private long sent;
  private long read;

  /** Has a clock and timers, and nothing else. */
  private EventLoop loop() {
    return (EventLoop)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {EventLoop.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("nanoTime")) {
                return nanos;
              }
              Runnable task = (Runnable) arguments[1];
              timers.add(task);
              return (EventLoop.Handle) () -> timers.remove(task);
            });
  }

  private void free(int from, int to) {
    assertThat(to).isGreaterThanOrEqualTo(touched);
    memory.put(from, new byte[to - from]);
    touched = from;
  }

  private void write(int length) {
    assertThat(writer.claim(length, packet)).isTrue();
    Words.putLong(memory, packet.offset(), sent++);
    touched = Math.max(touched, packet.offset() + length);
    writer.commit(length);
  }

  private void readAll() {
    Received received = new Received();
    while (!reader.isEmpty()) {
      reader.poll(received);
    }
    received.packets.forEach(bytes -> assertThat(Words.getLong(bytes, 0)).isEqualTo(read++));
    assertThat(read).isEqualTo(sent);
  }

  private void stream(int bytes, int length, int nanosPerByte) {
    for (int left = bytes; left > 0; left -= length) {
      write(length);
      readAll();
      nanos += (long) length * nanosPerByte;
    }
  }

  private void passSeconds(int seconds) {
    for (int left = seconds; left > 0; left--) {
      nanos += 1_000_000_000;
      if (!timers.isEmpty()) {
        timers.remove(0).run();
      }
    }
  }

  @Test
  void aSlowWriterOrOneOfShortPacketsStaysInShortLaps() {
    stream(4 << 20, BULK, 5);
    stream(1 << 20, 100, 0);
    assertThat(touched).isLessThanOrEqualTo(RingLayout.SMALL);
    assertThat(timers).isEmpty();
  }

  @Test
  void twoSidesThatTakeTurnsStayInShortLaps() {
    for (int call = 0; call < 100; call++) {
      writer.onHeard();
      stream(BULK, BULK, 1);
    }
    assertThat(touched).isLessThanOrEqualTo(RingLayout.SMALL);
  }

  @Test
  void aBusyRingGrowsAndHoldsNoMoreUnreadThanBefore() {
    stream(10 << 20, BULK, 1);
    assertThat(touched).isGreaterThan(RingLayout.SIZE - 2 * BULK);
    assertThat(node.availablePermits()).isEqualTo(GROWTH);

    int unread = 0;
    for (; writer.claim(BULK, packet); unread += BULK) {
      writer.commit(BULK);
    }
    assertThat(unread).isLessThan(RingLayout.SMALL);

    growth.close();
    assertThat(node.availablePermits()).isEqualTo(2 * GROWTH);
    assertThat(timers).isEmpty();
  }

  @Test
  void aRingGrowsOnlyByWhatTheNodeHasLeft() {
    node.acquireUninterruptibly(2 * GROWTH - RingLayout.SMALL);
    stream(10 << 20, BULK, 1);
    assertThat(touched).isBetween(RingLayout.SMALL, 2 * RingLayout.SMALL);
  }

  @Test
  void pagesGoBackOnlyWhenBothSidesHaveLeftThem() {
    stream(6 << 20, BULK, 1);
    write(8);
    passSeconds(5);
    write(8);
    passSeconds(5);
    assertThat(node.availablePermits()).as("while the reader is paused").isEqualTo(GROWTH);

    readAll();
    passSeconds(1);
    assertThat(touched).isEqualTo(RingLayout.SMALL);
    assertThat(node.availablePermits()).isEqualTo(2 * GROWTH);
    assertThat(timers).isEmpty();

    stream(10 << 20, BULK, 1);
    assertThat(node.availablePermits()).as("when it is busy again").isEqualTo(GROWTH);
  }
}
