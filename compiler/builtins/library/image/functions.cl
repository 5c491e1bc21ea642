// The image functions that programs call.

// Each kind of image, with the width of its coordinates, their spatial part and their layer.
#set sampled_kinds = image1d_t:1:at:0 image1d_array_t:2:at.x:at.y image2d_t:2:at:0 \
    image2d_array_t:4:at.xy:at.z image3d_t:4:at.xyz:0
#set colour_kinds = sampled_kinds image1d_buffer_t:1:at:0
#set depth_kinds = image2d_depth_t:2:at:0 image2d_array_depth_t:4:at.xy:at.z

#set colours = f:float i:int ui:uint h:half
#set readable = read_only read_write
#set writable = write_only read_write
#set accesses = read_only write_only read_write

#family LETTER:T in colours, KIND:N:SPATIAL:LAYER in sampled_kinds, C in int float
T##4 read_image##LETTER(read_only KIND image, sampler_t sampler, Cn at)
{
    return __sample_##T((int)image, (int)sampler, SPATIAL, __layer((int)image, LAYER));
}

#family KIND:N:SPATIAL:LAYER in depth_kinds, C in int float
float read_imagef(read_only KIND image, sampler_t sampler, Cn at)
{
    return __sample_float((int)image, (int)sampler, SPATIAL, __layer((int)image, LAYER)).x;
}

#family LETTER:T in colours, KIND:N:SPATIAL:LAYER in colour_kinds, ACCESS in readable
T##4 read_image##LETTER(ACCESS KIND image, intn at)
{
    return __sample_##T((int)image, CLK_ADDRESS_NONE, SPATIAL, __layer((int)image, LAYER));
}

#family KIND:N:SPATIAL:LAYER in depth_kinds, ACCESS in readable
float read_imagef(ACCESS KIND image, intn at)
{
    return __sample_float((int)image, CLK_ADDRESS_NONE, SPATIAL, __layer((int)image, LAYER)).x;
}

#family LETTER:T in colours, KIND:N:SPATIAL:LAYER in colour_kinds, ACCESS in writable
void write_image##LETTER(ACCESS KIND image, intn at, T##4 colour)
{
    __write_texel((int)image, SPATIAL, __layer((int)image, LAYER), __storable((int)image, colour));
}

#family KIND:N:SPATIAL:LAYER in depth_kinds, ACCESS in writable
void write_imagef(ACCESS KIND image, intn at, float depth)
{
    uint4 texel = __storable((int)image, (float4)depth);
    __write_texel((int)image, SPATIAL, __layer((int)image, LAYER), texel);
}

#set planar = image2d_t image2d_array_t image2d_depth_t image2d_array_depth_t

#family KIND in image1d_t image1d_array_t image1d_buffer_t planar image3d_t, ACCESS in accesses
int get_image_width(ACCESS KIND image) { return __image_size((int)image); }
int get_image_channel_order(ACCESS KIND image) { return __channel_order((int)image); }
int get_image_channel_data_type(ACCESS KIND image) { return __channel_type((int)image); }

#family KIND in planar image3d_t, ACCESS in accesses
int get_image_height(ACCESS KIND image) { return __image_size2((int)image).y; }

#family KIND in planar, ACCESS in accesses
int2 get_image_dim(ACCESS KIND image) { return __image_size2((int)image); }

#family ACCESS in accesses
int get_image_depth(ACCESS image3d_t image) { return __image_size3((int)image).z; }
int4 get_image_dim(ACCESS image3d_t image) { return (int4)(__image_size3((int)image), 0); }

#family KIND in image1d_array_t image2d_array_t image2d_array_depth_t, ACCESS in accesses
ulong get_image_array_size(ACCESS KIND image) { return __layer_count((int)image); }
