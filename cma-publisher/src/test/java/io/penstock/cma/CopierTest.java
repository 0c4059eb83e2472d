package io.penstock.cma;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.spi.Transfer;
import io.penstock.spi.os.Natives;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CopierTest {
  private static final int PID = (int) ProcessHandle.current().pid();
  private static final int LONG = CopyHelper.MIN_LENGTH + 3;

  private static Transfer transfer(Transfer.Opcode opcode, long local, long remote, int length) {
    return (Transfer)
        Proxy.newProxyInstance(
            Transfer.class.getClassLoader(),
            new Class<?>[] {Transfer.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "opcode" -> opcode;
                  case "pieces" -> 1;
                  case "address" -> local;
                  case "remoteAddress" -> remote;
                  case "length" -> length;
                  case "mayFault" -> false;
                  default -> throw new AssertionError("cma has no use for " + method);
                });
  }

  @Test
  void longTransfersStayWholeAndInOrderWhoeverCopiesTheirSecondHalf() {
    byte[] bytes = new byte[LONG + 2000];
    new Random(1).nextBytes(bytes);
    ByteBuffer source = Natives.scratch(bytes.length).put(0, bytes);
    ByteBuffer remote = Natives.scratch(LONG);
    ByteBuffer back = Natives.scratch(LONG);
    CopyHelper helper = new CopyHelper();
    Copier copier = new Copier(PID, helper, () -> true);
    for (int shift = 0; shift < 2000; shift++) {
      copier.add(
          transfer(
              Transfer.Opcode.PUT, Natives.address(source), Natives.address(remote) + LONG - 8, 8));
      copier.add(
          transfer(
              Transfer.Opcode.PUT, Natives.address(source) + shift, Natives.address(remote), LONG));
      copier.add(
          transfer(Transfer.Opcode.GET, Natives.address(back), Natives.address(remote), LONG));
      copier.run();
      assertThat(copier.takeDone()).isEqualTo(3);
      assertThat(back.mismatch(source.slice(shift, LONG)))
          .as("first wrong byte at shift %d", shift)
          .isEqualTo(-1);
    }
    helper.close();
    assertThat(remote).isEqualTo(back);
  }

  @Test
  void nothingIsCopiedOnceThePidIsInDoubt() {
    ByteBuffer source = Natives.scratch(LONG).put(0, (byte) 1);
    ByteBuffer remote = Natives.scratch(LONG);
    Copier copier = new Copier(PID, new CopyHelper(), () -> false);
    copier.add(transfer(Transfer.Opcode.PUT, Natives.address(source), Natives.address(remote), 8));
    copier.add(
        transfer(Transfer.Opcode.PUT, Natives.address(source), Natives.address(remote), LONG));
    copier.run();
    assertThat(copier.takeDone()).isZero();
    assertThat(remote.get(0)).isNotEqualTo(source.get(0));
  }
}
