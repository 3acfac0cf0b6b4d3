/* A V4L2 capture driver for the tests. LD_PRELOAD puts it between a process and the kernel.

   It answers for $MOCK_CAMERA/video, and is steered by the files beside that:
     video        a link to a character device. Removing it unplugs the camera
     modes        a line for each mode: FOURCC WIDTH HEIGHT FPS ROW_BYTES, with _ for a space
     FOURCC-WxH   that mode's frames, each after its length as four bytes
     stalled      a stream that meets this file gives no frame ever again, as a hung sensor does
     flawed       every fifth frame is flagged as broken, and every seventh is cut short
     busy, forbidden, metadata, multiplanar   what their names say
   Like the kernel, it checks the order of calls, and drops frames while no buffer is queued. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_MODES = 32, MAX_BUFFERS = 8, BUFFER_BYTES = 1 << 22 };
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

struct mode { char name[5]; __u32 fourcc, width, height, fps, row_bytes; };

static struct {
    int descriptor, mode_count, queue[MAX_BUFFERS], queued;
    __u32 type, buffers, sequence;
    bool is_blocking, is_streaming, is_stalled, is_unplugged;
    struct mode modes[MAX_MODES], *mode;
    FILE *frames;
    double due_s;
} camera = {.descriptor = -1};

static const char *beside(const char *name) {
    static __thread char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("MOCK_CAMERA"), name);
    return path;
}

static bool is(const char *state) { return access(beside(state), F_OK) == 0; }

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* 0 if a frame is ready, or else the error of asking for one. */
static int readiness(void) {
    camera.is_unplugged |= !is("video");
    camera.is_stalled |= is("stalled");
    if (camera.is_unplugged) return ENODEV;
    if (!camera.is_streaming) return EINVAL;
    return camera.is_stalled || !camera.queued || now_s() < camera.due_s ? EAGAIN : 0;
}

static int open_camera(int flags) {
    errno = !is("video") ? ENOENT : is("forbidden") ? EACCES : camera.descriptor >= 0 ? EBUSY : 0;
    if (errno) return -1;
    memset(&camera, 0, sizeof camera);
    camera.is_blocking = !(flags & O_NONBLOCK);
    camera.type =
        is("multiplanar") ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;
    FILE *list = fopen(beside("modes"), "r");
    for (struct mode *m = camera.mode = camera.modes;
         fscanf(list, "%4s %u %u %u %u", m->name, &m->width, &m->height, &m->fps, &m->row_bytes) == 5;
         m++, camera.mode_count++)
        m->fourcc = v4l2_fourcc(m->name[0], m->name[1], m->name[2], (m->name[3] == '_' ? ' ' : m->name[3]));
    fclose(list);
    camera.descriptor = memfd_create("camera", MFD_CLOEXEC);
    return ftruncate(camera.descriptor, MAX_BUFFERS * BUFFER_BYTES) ?: camera.descriptor;
}

/* The `index`th distinct format; or size of a format; or rate of a size. */
static struct mode *listed(__u32 index, __u32 fourcc, __u32 width) {
    for (struct mode *m = camera.modes; m < camera.modes + camera.mode_count; m++) {
        if ((fourcc && m->fourcc != fourcc) || (width && m->width != width)) continue;
        bool repeats = !width && m > camera.modes && m[-1].fourcc == m->fourcc &&
                       (!fourcc || m[-1].width == m->width);
        if (!repeats && !index--) return m;
    }
    return NULL;
}

static int set_format(struct v4l2_format *format) {
    struct v4l2_pix_format *pix = &format->fmt.pix; /* pix_mp starts with the same four fields */
    if (format->type != camera.type) return EINVAL;
    if (is("busy") || camera.buffers) return EBUSY;
    __u32 fourcc = listed(0, pix->pixelformat, 0) ? pix->pixelformat : camera.modes[0].fourcc;
    struct mode *best = listed(0, fourcc, 0), *m;
    for (int at = 1; (m = listed(at, fourcc, 0)); at++)
        if (abs((int)(m->width - pix->width)) < abs((int)(best->width - pix->width))) best = m;
    camera.mode = best;
    memset(&format->fmt, 0, sizeof format->fmt);
    *pix = (struct v4l2_pix_format){best->width, best->height, fourcc, V4L2_FIELD_NONE};
    if (V4L2_TYPE_IS_MULTIPLANAR(camera.type)) {
        format->fmt.pix_mp.num_planes = 1;
        format->fmt.pix_mp.plane_fmt[0].bytesperline = best->row_bytes;
    } else
        pix->bytesperline = best->row_bytes;
    return 0;
}

static int set_rate(struct v4l2_captureparm *rate, bool is_setting) {
    struct mode *m;
    for (int at = 0; is_setting && (m = listed(at, camera.mode->fourcc, camera.mode->width)); at++)
        if (m->fps * rate->timeperframe.numerator == rate->timeperframe.denominator) camera.mode = m;
    rate->capability = V4L2_CAP_TIMEPERFRAME;
    rate->timeperframe = (struct v4l2_fract){1, camera.mode->fps};
    return 0;
}

static void describe(struct v4l2_buffer *buffer, __u32 used_bytes) {
    __u32 offset = buffer->index * BUFFER_BYTES;
    if (V4L2_TYPE_IS_MULTIPLANAR(camera.type))
        buffer->m.planes[0] = (struct v4l2_plane){used_bytes, BUFFER_BYTES, {.mem_offset = offset}};
    else
        buffer->bytesused = used_bytes, buffer->length = BUFFER_BYTES, buffer->m.offset = offset;
}

static int dequeue(struct v4l2_buffer *buffer) {
    static char frame[BUFFER_BYTES];
    int error;
    while ((error = readiness()) == EAGAIN && camera.is_blocking) usleep(1000);
    if (error) return error;
    __u32 bytes;
    while (fread(&bytes, 4, 1, camera.frames) != 1) rewind(camera.frames);
    if (fread(frame, bytes, 1, camera.frames) != 1) return EIO;
    double step_s = 1.0 / camera.mode->fps;
    while (camera.due_s < now_s() - camera.queued * step_s) camera.due_s += step_s;
    buffer->index = camera.queue[0];
    memmove(camera.queue, camera.queue + 1, --camera.queued * sizeof(int));
    buffer->sequence = ++camera.sequence;
    buffer->flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    if (is("flawed") && camera.sequence % 5 == 0) {
        buffer->flags |= V4L2_BUF_FLAG_ERROR;
        memset(frame, 0, bytes);
    } else if (is("flawed") && camera.sequence % 7 == 0)
        bytes /= 2;
    if (pwrite(camera.descriptor, frame, bytes, buffer->index * BUFFER_BYTES) < 0) return EIO;
    describe(buffer, bytes);
    buffer->timestamp = (struct timeval){camera.due_s, (camera.due_s - (long)camera.due_s) * 1e6};
    camera.due_s += step_s;
    return 0;
}

static int answer_buffer(__u32 request, struct v4l2_buffer *buffer) {
    if (buffer->type != camera.type) return EINVAL;
    if (request == VIDIOC_DQBUF) return dequeue(buffer);
    if (buffer->index >= camera.buffers) return EINVAL;
    if (request == VIDIOC_QUERYBUF) return describe(buffer, 0), 0;
    if (buffer->memory != V4L2_MEMORY_MMAP) return EINVAL;
    for (int at = 0; at < camera.queued; at++)
        if (camera.queue[at] == (int)buffer->index) return EINVAL;
    camera.queue[camera.queued++] = buffer->index;
    return 0;
}

static int answer(__u32 request, void *argument) {
    struct mode *m;
    if (readiness() == ENODEV) return ENODEV;
    switch (request) {
    case VIDIOC_QUERYCAP: {
        __u32 video = is("multiplanar") ? V4L2_CAP_VIDEO_CAPTURE_MPLANE : V4L2_CAP_VIDEO_CAPTURE;
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .card = "Mock camera",
            .capabilities = video | V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING | V4L2_CAP_DEVICE_CAPS,
            .device_caps = (is("metadata") ? V4L2_CAP_META_CAPTURE : video) | V4L2_CAP_STREAMING};
        return 0;
    }
    case VIDIOC_G_INPUT: return *(int *)argument = 0;
    case VIDIOC_S_INPUT: return *(int *)argument ? EINVAL : 0;
    case VIDIOC_ENUMINPUT: return ((struct v4l2_input *)argument)->index ? EINVAL : 0;
    case VIDIOC_ENUM_FMT: {
        struct v4l2_fmtdesc *format = argument;
        if (format->type != camera.type || !(m = listed(format->index, 0, 0))) return EINVAL;
        format->pixelformat = m->fourcc;
        return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES: {
        struct v4l2_frmsizeenum *size = argument;
        if (!(m = listed(size->index, size->pixel_format, 0))) return EINVAL;
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete = (struct v4l2_frmsize_discrete){m->width, m->height};
        return 0;
    }
    case VIDIOC_ENUM_FRAMEINTERVALS: {
        struct v4l2_frmivalenum *interval = argument;
        if (!(m = listed(interval->index, interval->pixel_format, interval->width))) return EINVAL;
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete = (struct v4l2_fract){1, m->fps};
        return 0;
    }
    case VIDIOC_S_FMT: return set_format(argument);
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        return set_rate(&((struct v4l2_streamparm *)argument)->parm.capture, request == VIDIOC_S_PARM);
    case VIDIOC_REQBUFS: {
        struct v4l2_requestbuffers *wanted = argument;
        if (wanted->type != camera.type || wanted->memory != V4L2_MEMORY_MMAP) return EINVAL;
        camera.buffers = wanted->count = wanted->count < MAX_BUFFERS ? wanted->count : MAX_BUFFERS;
        return 0;
    }
    case VIDIOC_QUERYBUF:
    case VIDIOC_QBUF:
    case VIDIOC_DQBUF: return answer_buffer(request, argument);
    case VIDIOC_STREAMON: {
        char name[64];
        if (*(__u32 *)argument != camera.type || !camera.buffers) return EINVAL;
        snprintf(name, sizeof name, "%s-%ux%u", camera.mode->name, camera.mode->width, camera.mode->height);
        if (!(camera.frames = fopen(beside(name), "rb"))) return EIO;
        camera.is_streaming = true;
        camera.due_s = now_s() + 0.1;
        return 0;
    }
    case VIDIOC_STREAMOFF: return camera.is_streaming = false;
    default: return ENOTTY;
    }
}

#define OPEN(name)                                                   \
    int name(const char *path, int flags, ...) {                     \
        va_list rest;                                                \
        va_start(rest, flags);                                       \
        int permissions = va_arg(rest, int);                         \
        va_end(rest);                                                \
        if (strcmp(path, beside("video")) == 0) return open_camera(flags); \
        return REAL(name)(path, flags, permissions);                 \
    }
OPEN(open)
OPEN(open64)

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (descriptor != camera.descriptor) return REAL(ioctl)(descriptor, request, argument);
    int error = answer(request, argument);
    return error ? (errno = error, -1) : 0;
}

int poll(struct pollfd *polled, nfds_t count, int timeout_ms) {
    if (count != 1 || polled->fd != camera.descriptor) return REAL(poll)(polled, count, timeout_ms);
    int error;
    for (double end_s = now_s() + timeout_ms / 1e3; (error = readiness()) == EAGAIN; usleep(1000))
        if (timeout_ms >= 0 && now_s() >= end_s) return polled->revents = 0;
    polled->revents = error ? POLLERR | POLLHUP : POLLIN;
    return 1;
}

int close(int descriptor) {
    if (descriptor == camera.descriptor) {
        if (camera.frames) fclose(camera.frames);
        camera.frames = NULL;
        camera.descriptor = -1;
    }
    return REAL(close)(descriptor);
}
