package io.penstock.test.verbs;

import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.LibIbverbs;
import io.penstock.verbs.internal.abi.LibRdmacm;
import io.penstock.verbs.internal.abi.Libraries;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;

/**
 * Makes this process's device behave like another, by standing between Penstock and the libraries
 * until it is closed.
 */
public final class Card implements AutoCloseable {
  /** What pinning fails with for memory that the kernel will never pin. */
  public static final int EFAULT = 14;

  /** Takes the place of one function. */
  public interface Behaviour {
    Object call(Object[] arguments, Callable<Object> real) throws Exception;
  }

  private final LibIbverbs verbs = Libraries.verbs();
  private final LibRdmacm cm = Libraries.cm();
  private final Map<String, Behaviour> behaviours = new ConcurrentHashMap<>();

  public Card() {
    Libraries.replace(intercept(LibIbverbs.class, verbs), intercept(LibRdmacm.class, cm));
  }

  private <T> T intercept(Class<T> library, T real) {
    InvocationHandler handler =
        (self, function, arguments) -> {
          Behaviour behaviour =
              behaviours.getOrDefault(function.getName(), (given, call) -> call.call());
          return behaviour.call(arguments, () -> function.invoke(real, arguments));
        };
    return library.cast(
        Proxy.newProxyInstance(library.getClassLoader(), new Class<?>[] {library}, handler));
  }

  public LibRdmacm realCm() {
    return cm;
  }

  public void on(String function, Behaviour behaviour) {
    behaviours.put(function, behaviour);
  }

  /** Returns a number from each later call of a function. */
  public List<Long> record(String function, ToLongFunction<Object[]> number) {
    List<Long> calls = new CopyOnWriteArrayList<>();
    on(
        function,
        (arguments, real) -> {
          calls.add(number.applyAsLong(arguments));
          return real.call();
        });
    return calls;
  }

  /** Returns a result of failure, with an errno. */
  public static <T> T fail(T result, int errno) {
    jnr.ffi.Runtime.getSystemRuntime().setLastError(errno);
    return result;
  }

  /** Views the start of the struct that an argument points to. */
  public static ByteBuffer struct(Object pointer, int length) {
    return Natives.view((long) pointer, length);
  }

  @Override
  public void close() {
    Libraries.replace(verbs, cm);
  }
}
