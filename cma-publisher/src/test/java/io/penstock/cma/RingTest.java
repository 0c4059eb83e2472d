package io.penstock.cma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.spi.Packet;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
  private static final RingWriter.Growth SHORT_LAPS = (writer, packets, answers) -> {};

  private final ByteBuffer memory = Natives.scratch(RingLayout.SIZE);
  private final Packet packet = new Packet();

  @ParameterizedTest
  @ValueSource(longs = {0, (1L << 31) - 4096, (1L << 32) - 4096, Long.MAX_VALUE - 4095})
  void packetsOfEveryLengthKeepTheirOrderAcrossLapsOfAnyLengthAndLargePositions(long start) {
    Words.putLong(memory, RingLayout.READ_POSITION, start);
    Random random = new Random(start);
    RingWriter writer =
        new RingWriter(
            memory,
            start,
            (own, packets, answers) -> own.endLapsAt(RingLayout.SMALL << random.nextInt(5)));
    RingReader reader = new RingReader(memory, start);
    List<ByteBuffer> sent = new ArrayList<>();
    Received received = new Received();
    int refusals = 0;
    while (sent.size() < 10_000) {
      byte[] bytes =
          new byte[1 + random.nextInt(random.nextInt(4) == 0 ? RingLayout.MAX_PACKET : 200)];
      random.nextBytes(bytes);
      while (!writer.claim(bytes.length, packet)) {
        refusals++;
        assertThat(reader.poll(received)).as("a full ring has something to read").isPositive();
      }
      packet.buffer().put(packet.offset(), bytes);
      writer.commit(bytes.length);
      if (random.nextInt(500) == 0) {
        writer.endLapsAt(RingLayout.SMALL);
      }
      sent.add(ByteBuffer.wrap(bytes));
      if (random.nextInt(60) == 0) {
        reader.poll(received);
      }
    }
    while (!reader.isEmpty()) {
      reader.poll(received);
    }
    assertThat(received.packets).isEqualTo(sent);
    assertThat(refusals).isPositive();
  }

  @Test
  void packetsThatArePutTogetherAsideArriveLikeTheOthers() {
    RingWriter writer = new RingWriter(memory, 0, SHORT_LAPS);
    RingReader reader = new RingReader(memory, 0);
    Random random = new Random(1);
    int drafts = 0;
    for (int sent = 0; sent < 5000; sent++) {
      int first = 1 + random.nextInt(random.nextInt(8) == 0 ? 4000 : 200);
      assertThat(writer.claim(first, packet)).isTrue();
      assertThat(packet.capacity()).isGreaterThanOrEqualTo(first);
      drafts += packet.offset() == RingLayout.DRAFT ? 1 : 0;
      byte[] bytes = new byte[Math.min(packet.capacity(), first + random.nextInt(3500))];
      random.nextBytes(bytes);
      packet.buffer().put(packet.offset(), bytes);
      writer.commit(bytes.length);
      Received received = new Received();
      reader.poll(received);
      assertThat(received.packets).containsExactly(ByteBuffer.wrap(bytes));
    }
    assertThat(drafts).isBetween(500, 4500);
  }

  @ParameterizedTest
  @ValueSource(longs = {8, RingLayout.WRAP, -2})
  void whatIsWrittenToAClaimButNotCommittedIsNeverRead(long abandoned) {
    RingWriter writer = new RingWriter(memory, 0, SHORT_LAPS);
    RingReader reader = new RingReader(memory, 0);
    Random random = new Random(abandoned);
    for (int sent = 0; sent < 5000; sent++) {
      assertThat(writer.claim(1024, packet)).isTrue();
      for (int at = 0; at < 1024; at += Long.BYTES) {
        Words.putLong(packet.buffer(), packet.offset() + at, abandoned);
      }
      writer.commit(1 + random.nextInt(400));

      Received received = new Received();
      reader.poll(received);
      assertThat(received.packets).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-2, RingLayout.MAX_PACKET + 1, 1L << 32, Long.MIN_VALUE})
  void anImpossibleLengthIsRefused(long length) {
    Words.putLong(memory, RingLayout.RECORDS, length);
    assertThatThrownBy(() -> new RingReader(memory, 0).poll(new Received()))
        .hasMessageContaining("impossible length " + length);
  }

  @ParameterizedTest
  @ValueSource(longs = {-64, 1, 1L << 40})
  void anImpossibleReadPositionIsRefused(long position) {
    RingWriter writer = new RingWriter(memory, 0, SHORT_LAPS);
    Words.putLong(memory, RingLayout.READ_POSITION, position);
    assertThatThrownBy(
            () -> {
              while (writer.claim(RingLayout.MAX_PACKET, packet)) {
                writer.commit(RingLayout.MAX_PACKET);
              }
            })
        .hasMessageContaining("impossible read position " + position);
  }

  @Test
  void aRecordCannotReachTheRingsEnd() {
    ByteBuffer small = Natives.scratch(RingLayout.RECORDS + 2 * RingLayout.LINE);
    Words.putLong(small, RingLayout.RECORDS, RingLayout.LINE);
    assertThatThrownBy(() -> new RingReader(small, 0).poll(new Received()))
        .hasMessageContaining("impossible length");
  }
}
