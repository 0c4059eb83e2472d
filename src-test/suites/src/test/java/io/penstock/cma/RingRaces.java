package io.penstock.cma;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.penstock.spi.Packet;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.J_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** jcstress races on the ring and its sleep protocol. An outcome that is not listed fails. */
public final class RingRaces {
  /** More pairs of rings than jcstress keeps alive with the strides that it is started with. */
  private static final int POOL = 2048;

  private static final ByteBuffer[] PAIRS = new ByteBuffer[POOL];
  private static final AtomicInteger NEXT = new AtomicInteger();

  private RingRaces() {}

  /** Both sides of fresh rings. */
  static class Pair implements PacketEvents {
    final Rings writer;
    final Rings reader;
    long sum;
    private final Packet packet = new Packet();

    Pair() {
      int slot = Math.floorMod(NEXT.getAndIncrement(), POOL);
      if (PAIRS[slot] == null) {
        PAIRS[slot] = Mapping.anonymous(2 * RingLayout.SMALL).view(0, 2 * RingLayout.SMALL);
      }
      ByteBuffer memory = PAIRS[slot];
      memory
          .putLong(RingLayout.READ_POSITION, 0)
          .putLong(RingLayout.SLEEP_STATE, 0)
          .putLong(RingLayout.SMALL + RingLayout.SLEEP_STATE, 0);
      // Old bytes that look like a record, where the length after the first packet belongs.
      memory.put(RingLayout.RECORDS, new byte[128]).putLong(RingLayout.RECORDS + 128, 72);
      writer = new Rings(memory, true, (own, packets, answers) -> {});
      reader = new Rings(memory, false, (own, packets, answers) -> {});
    }

    final boolean send(int length) {
      if (!writer.claim(length, packet)) {
        return false;
      }
      Words.putLong(packet.buffer(), packet.offset(), 1);
      Words.putLong(packet.buffer(), packet.offset() + 64, 10);
      writer.commit(length);
      return true;
    }

    @Override
    public final void onPacket(ByteBuffer buffer, int offset, int length) {
      sum += 100 + Words.getLong(buffer, offset) + Words.getLong(buffer, offset + 64);
    }
  }

  @JCStressTest
  @State
  @Outcome(
      id = {"0", "111"},
      expect = ACCEPTABLE,
      desc = "Nothing, or exactly one whole packet")
  public static class Publication {
    private final Pair pair = new Pair();

    @Actor
    public void write() {
      pair.send(72);
    }

    @Actor
    public void read(J_Result result) {
      pair.reader.poll(pair);
      result.r1 = pair.sum;
    }
  }

  @JCStressTest
  @State
  @Outcome(
      id = {"true, true", "true, false", "false, false"},
      expect = ACCEPTABLE,
      desc = "The reader is rung, or does not sleep")
  public static class SleepForPacket {
    private final Pair pair = new Pair();

    @Actor
    public void write(ZZ_Result result) {
      pair.send(72);
      result.r1 = pair.writer.mustRing();
    }

    @Actor
    public void sleep(ZZ_Result result) {
      result.r2 = pair.reader.arm();
    }
  }

  @JCStressTest
  @State
  @Outcome(
      id = {"true, true", "true, false", "false, false"},
      expect = ACCEPTABLE,
      desc = "The writer is rung, or does not sleep")
  public static class SleepForRoom {
    private final Pair pair = new Pair();

    public SleepForRoom() {
      boolean hasRoom = true;
      while (hasRoom) {
        hasRoom = pair.send(RingLayout.MAX_PACKET);
      }
    }

    @Actor
    public void read(ZZ_Result result) {
      pair.reader.poll(pair);
      result.r1 = pair.reader.mustRing();
    }

    @Actor
    public void sleep(ZZ_Result result) {
      result.r2 = pair.writer.arm();
    }
  }
}
