/** Owners of a device's handles: protection domains, registered memory and queues. */
@NullMarked
package io.penstock.verbs.internal.device;

import org.jspecify.annotations.NullMarked;
