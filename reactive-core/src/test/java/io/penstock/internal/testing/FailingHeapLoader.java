package io.penstock.internal.testing;

import io.penstock.Node;
import io.penstock.internal.loop.Recovery;
import io.penstock.spi.os.Natives;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Loads its own copy of the library and its tests, in which each allocation of the library's asks
 * {@link FailingHeap} first.
 */
public final class FailingHeapLoader extends ClassLoader {
  private static final String LIBRARY =
      Node.class.getProtectionDomain().getCodeSource().getLocation().getPath();

  /** The JDK's methods that allocate for their caller, at least now and then. */
  private static final Pattern ALLOCATING =
      Pattern.compile(
          "java/lang/(Integer|Long)\\.valueOf|java/util/(?!concurrent/atomic).*\\."
              + "(add|addLast|put|computeIfAbsent|merge|of|copyOf|iterator|forEach|stream)");

  private final boolean nativeCode;

  public FailingHeapLoader() {
    this(true);
  }

  private FailingHeapLoader(boolean nativeCode) {
    super(FailingHeapLoader.class.getClassLoader());
    this.nativeCode = nativeCode;
  }

  /**
   * Returns a loader whose copy of the library finds no native code, and uses the JDK's sockets.
   */
  public static FailingHeapLoader withoutNativeCode() {
    return new FailingHeapLoader(false);
  }

  /** Runs its copy of a sweep, which is made of a script and a number of waits. */
  public List<?> faultsOf(Class<? extends Callable<List<String>>> sweep, String script, int waits)
      throws Exception {
    Object copy =
        loadClass(sweep.getName())
            .getConstructor(String.class, int.class)
            .newInstance(script, waits);
    // Each of the thousands of runs logs its failure.
    PrintStream usual = System.err;
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    try {
      return (List<?>) ((Callable<?>) copy).call();
    } finally {
      System.setErr(usual);
    }
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    URL file = getResource(name.replace('.', '/') + ".class");
    if (file == null || !name.startsWith("io.penstock.")) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    try (InputStream in = file.openStream()) {
      byte[] code = in.readAllBytes();
      code = file.getPath().contains(LIBRARY) ? instrument(code) : code;
      return defineClass(name, code, 0, code.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private byte[] instrument(byte[] code) {
    ClassNode type = new ClassNode();
    new ClassReader(code).accept(type, 0);
    for (MethodNode method : type.methods) {
      for (AbstractInsnNode each : method.instructions.toArray()) {
        if (each.getOpcode() == Opcodes.NEW) {
          // Stack frames know a new object by the place of this instruction, which must stay.
          method.instructions.insert(each, call("onAllocation"));
        } else if (allocates(each)) {
          method.instructions.insertBefore(each, call("onAllocation"));
        }
      }
      if (type.name.equals(Type.getInternalName(Recovery.class))
          && method.name.equals("awaitHeap")) {
        // In place of its body, which would take 5 s over a wait in vain.
        method.instructions.clear();
        method.localVariables = null;
        method.instructions.add(call("onWaitForRoom"));
        method.instructions.add(new InsnNode(Opcodes.RETURN));
      }
      if (!nativeCode
          && type.name.equals(Type.getInternalName(Natives.class))
          && method.name.equals("isAvailable")) {
        method.instructions.clear();
        method.instructions.add(new InsnNode(Opcodes.ICONST_0));
        method.instructions.add(new InsnNode(Opcodes.IRETURN));
      }
    }
    ClassWriter writer = new ClassWriter(0);
    type.accept(writer);
    return writer.toByteArray();
  }

  private static boolean allocates(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) {
      return ALLOCATING.matcher(call.owner + "." + call.name).matches();
    }
    if (instruction instanceof InvokeDynamicInsnNode lambdaOrText) {
      return Type.getArgumentTypes(lambdaOrText.desc).length > 0;
    }
    return switch (instruction.getOpcode()) {
      case Opcodes.NEWARRAY, Opcodes.ANEWARRAY, Opcodes.MULTIANEWARRAY -> true;
      default -> false;
    };
  }

  private static MethodInsnNode call(String name) {
    return new MethodInsnNode(
        Opcodes.INVOKESTATIC, Type.getInternalName(FailingHeap.class), name, "()V");
  }
}
