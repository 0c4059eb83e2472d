package io.penstock.cma;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.MemoryFile;
import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class VectorBatchTest {
  private static final int PID = (int) ProcessHandle.current().pid();
  private static final int PAGE = 64 << 10;

  @Test
  void aCallThatStopsInsideARangeIsContinuedThere() {
    byte[] bytes = new byte[1000];
    new Random(1).nextBytes(bytes);
    ByteBuffer from = Natives.scratch(1000).put(0, bytes);
    ByteBuffer to = Natives.scratch(1000);
    // The real kernel, but shown only the first 7 bytes of the remote list each time.
    VectorBatch batch =
        new VectorBatch(
            (write, local, localCount, remote, remoteCount) -> {
              ByteBuffer first = Natives.view(remote, 16);
              long length = first.getLong(8);
              first.putLong(8, Math.min(length, 7));
              long moved = VectorBatch.kernel(PID).run(write, local, localCount, remote, 1);
              first.putLong(8, length);
              return moved;
            },
            8);
    batch.addLocal(Natives.address(from) + 900, 100);
    batch.addLocal(Natives.address(from), 900);
    batch.addRemote(Natives.address(to) + 500, 500);
    batch.addRemote(Natives.address(to), 500);

    assertThat(batch.run(true)).isZero();

    assertThat(batch.calls()).isEqualTo(2 * 72);
    assertThat(to)
        .isEqualTo(
            ByteBuffer.allocate(1000)
                .put(bytes, 400, 500)
                .put(bytes, 900, 100)
                .put(bytes, 0, 400)
                .flip());
    assertThat(from).isEqualTo(ByteBuffer.wrap(bytes));
  }

  @Test
  void aShortCountFromTheKernelIsFollowedByItsError() {
    Mapping from = Mapping.anonymous(2 * PAGE);
    try (MemoryFile file = MemoryFile.create("half", PAGE)) {
      // The second half of this mapping lies beyond its file, so the kernel cannot pin it.
      Mapping to = Mapping.shared(file.descriptor(), 2 * PAGE, true);
      from.view(0, PAGE).put(PAGE - 1, (byte) 9);
      VectorBatch batch = new VectorBatch(PID, 1);
      batch.addLocal(from.address(), 2 * PAGE);
      batch.addRemote(to.address(), 2 * PAGE);

      assertThat(Errno.name(batch.run(true))).isEqualTo("EFAULT");

      assertThat(batch.calls()).isEqualTo(2);
      assertThat(to.view(0, PAGE).get(PAGE - 1)).isEqualTo((byte) 9);
      to.unmap();
    }
    from.unmap();
  }

  @Test
  void aProcessThatDoesNotHoldTheTokenIsNeverWrittenTo() {
    ByteBuffer stranger = Natives.scratch(16).putLong(0, 5).putLong(8, 6);
    assertThat(new Permission().probe(PID, Natives.address(stranger), 4))
        .contains("is not the peer");
    assertThat(stranger.getLong(8)).isEqualTo(6);
  }
}
