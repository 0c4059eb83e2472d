package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Scale.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.Slice;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A region as its owner sees it. */
class RegionAccessTest {
  private final Node node = Node.builder().transports("tcp").build();

  @AfterEach
  void closeNode() {
    node.close();
  }

  @Test
  void numbersAreLittleEndianAndNeedNoAlignment() {
    Region region = node.allocate(24);
    region.putInt(1, 0x04030201);
    region.putLong(5, 0x0c0b0a0908070605L);
    region.putDouble(13, 1.5);
    assertThat(region.slice(0, 13).toArray())
        .containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    assertThat(region.slice(1, 20).slice(1, 4).getInt(0)).isEqualTo(0x05040302);
    assertThat(region.slice(13, 8).asByteBuffer().getDouble()).isEqualTo(1.5);
  }

  @Test
  void buffersKeepTheirPositions() {
    Region region = node.allocate(8);
    ByteBuffer from = ByteBuffer.wrap(new byte[] {9, 1, 2, 9}, 1, 2);
    ByteBuffer into = ByteBuffer.allocateDirect(4).position(2);
    region.put(6, from);
    region.get(6, into);
    assertThat(List.of(from.position(), from.limit(), into.position(), into.limit()))
        .containsExactly(1, 3, 2, 4);
    assertThat(into).isEqualTo(from);
  }

  @Test
  void aSliceCannotReachBeyondItself() {
    Slice slice = node.allocate(64).slice(8, 16);
    List<Runnable> accesses =
        List.of(
            () -> slice.getByte(-1),
            () -> slice.getLong(9),
            () -> slice.putInt(Long.MAX_VALUE, 1),
            () -> slice.put(1, new byte[16]),
            () -> slice.get(1, ByteBuffer.allocate(16)),
            () -> slice.slice(8, 9),
            () -> slice.slice(1, Long.MAX_VALUE));
    accesses.forEach(
        access -> assertThatThrownBy(access::run).isInstanceOf(IndexOutOfBoundsException.class));
  }

  @Test
  void largeRegionsAreZeroedAndAlignedForHugePages() {
    ByteBuffer memory = node.allocate(4 * MIB + 1).asByteBuffer();
    assertThat(memory.alignmentOffset(0, 2 * MIB)).isZero();
    assertThat(memory.mismatch(ByteBuffer.allocate(4 * MIB + 1))).isEqualTo(-1);
  }

  @Test
  void anImpossibleSizeIsRefusedAndLeavesNothing() {
    assertThrown(() -> node.allocate(-1), Reason.INVALID_ARGUMENT);
    assertThrown(() -> node.allocate(Long.MAX_VALUE, RegionOption.key(1)), Reason.OUT_OF_RESOURCES);
    assertThat(node.stats().regions()).isZero();
    assertThat(node.allocate(0, RegionOption.key(1)).size()).isZero();
  }
}
