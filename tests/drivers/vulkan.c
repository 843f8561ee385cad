/* It stands for the loader. */
#include "stand_in.h"

#if __has_include(<vulkan/vulkan_core.h>)
#include <stdlib.h>
#include <vulkan/vulkan_core.h>

SAME_VALUE(HWPICK__VK_INITIALIZATION_FAILED, VK_ERROR_INITIALIZATION_FAILED);
SAME_VALUE(HWPICK__VK_INCOMPATIBLE_DRIVER, VK_ERROR_INCOMPATIBLE_DRIVER);
SAME_VALUE(HWPICK__VK_VERSION_1_1, VK_API_VERSION_1_1);
SAME_VALUE(HWPICK__VK_INTEGRATED, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
SAME_VALUE(HWPICK__VK_DISCRETE, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
SAME_VALUE(HWPICK__VK_CPU, VK_PHYSICAL_DEVICE_TYPE_CPU);
SAME_VALUE(HWPICK__VK_HEAP_DEVICE_LOCAL, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT);
SAME_VALUE(HWPICK__VK_APPLICATION, VK_STRUCTURE_TYPE_APPLICATION_INFO);
SAME_VALUE(HWPICK__VK_INSTANCE, VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
SAME_VALUE(HWPICK__VK_PROPERTIES_2, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
SAME_VALUE(HWPICK__VK_ID_PROPERTIES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
SAME_VALUE(HWPICK__VK_SUBGROUP_PROPERTIES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
SAME_VALUE(HWPICK__VK_DRIVER_PROPERTIES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
SAME_VALUE(HWPICK__VK_PCI_PROPERTIES,
           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
SAME_SIZE(hwpick__vk_application, VkApplicationInfo);
SAME_FIELD(hwpick__vk_application, api_version, VkApplicationInfo, apiVersion);
SAME_SIZE(hwpick__vk_instance, VkInstanceCreateInfo);
SAME_VALUE(offsetof(struct hwpick__vk_instance, application),
           offsetof(VkInstanceCreateInfo, pApplicationInfo));
SAME_SIZE(hwpick__vk_extension, VkExtensionProperties);
SAME_SIZE(hwpick__vk_properties, VkPhysicalDeviceProperties);
SAME_FIELD(hwpick__vk_properties, vendor_id, VkPhysicalDeviceProperties, vendorID);
SAME_FIELD(hwpick__vk_properties, device_id, VkPhysicalDeviceProperties, deviceID);
SAME_FIELD(hwpick__vk_properties, type, VkPhysicalDeviceProperties, deviceType);
SAME_FIELD(hwpick__vk_properties, name, VkPhysicalDeviceProperties, deviceName);
SAME_FIELD(hwpick__vk_properties, limits.shared_bytes, VkPhysicalDeviceProperties,
           limits.maxComputeSharedMemorySize);
SAME_FIELD(hwpick__vk_properties, limits.threads_per_group, VkPhysicalDeviceProperties,
           limits.maxComputeWorkGroupInvocations);
SAME_FIELD(hwpick__vk_properties_2, properties, VkPhysicalDeviceProperties2, properties);
SAME_SIZE(hwpick__vk_id, VkPhysicalDeviceIDProperties);
SAME_FIELD(hwpick__vk_id, uuid, VkPhysicalDeviceIDProperties, deviceUUID);
SAME_FIELD(hwpick__vk_id, luid, VkPhysicalDeviceIDProperties, deviceLUID);
SAME_FIELD(hwpick__vk_id, has_luid, VkPhysicalDeviceIDProperties, deviceLUIDValid);
SAME_SIZE(hwpick__vk_subgroup, VkPhysicalDeviceSubgroupProperties);
SAME_FIELD(hwpick__vk_subgroup, size, VkPhysicalDeviceSubgroupProperties, subgroupSize);
SAME_SIZE(hwpick__vk_driver, VkPhysicalDeviceDriverProperties);
SAME_FIELD(hwpick__vk_driver, id, VkPhysicalDeviceDriverProperties, driverID);
SAME_FIELD(hwpick__vk_driver, version, VkPhysicalDeviceDriverProperties, driverInfo);
SAME_SIZE(hwpick__vk_pci, VkPhysicalDevicePCIBusInfoPropertiesEXT);
SAME_FIELD(hwpick__vk_pci, address[3], VkPhysicalDevicePCIBusInfoPropertiesEXT, pciFunction);
SAME_SIZE(hwpick__vk_memory, VkPhysicalDeviceMemoryProperties);
SAME_FIELD(hwpick__vk_memory, heap_count, VkPhysicalDeviceMemoryProperties, memoryHeapCount);
SAME_FIELD(hwpick__vk_memory, heaps[1].flags, VkPhysicalDeviceMemoryProperties,
           memoryHeaps[1].flags);

VkResult vkCreateInstance(const VkInstanceCreateInfo *pCreateInfo,
                          const VkAllocationCallbacks *pAllocator, VkInstance *pInstance)
{
    if (pAllocator || pCreateInfo->pApplicationInfo->apiVersion < VK_API_VERSION_1_1)
        abort();
    *pInstance = stand_in_handle(STAND_IN_DRIVER);
    return (VkResult)stand_in_start();
}

void vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks *pAllocator)
{
    if (pAllocator || stand_in_device(instance) != STAND_IN_DRIVER)
        abort();
}

VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t *pPhysicalDeviceCount,
                                    VkPhysicalDevice *pPhysicalDevices)
{
    (void)instance;
    *pPhysicalDeviceCount = (uint32_t)stand_in_count();
    for (int i = 0; i < stand_in_count(); i++)
        pPhysicalDevices[i] = stand_in_handle(i);
    return VK_SUCCESS;
}

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice physicalDevice,
                                              const char *pLayerName, uint32_t *pPropertyCount,
                                              VkExtensionProperties *pProperties)
{
    (void)pLayerName;
    pProperties[0] = (VkExtensionProperties){VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, 1};
    pProperties[1] = (VkExtensionProperties){VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1};
    *pPropertyCount = stand_in_text(stand_in_device(physicalDevice), "pci") ? 2 : 1;
    return VK_SUCCESS;
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physicalDevice,
                                   VkPhysicalDeviceProperties *pProperties)
{
    int device = stand_in_device(physicalDevice);
    *pProperties = (VkPhysicalDeviceProperties){
        .apiVersion = VK_API_VERSION_1_2,
        .vendorID = (uint32_t)stand_in_number(device, "vendor"),
        .deviceID = (uint32_t)stand_in_number(device, "device"),
        .deviceType = stand_in_number(device, "cpu") ? VK_PHYSICAL_DEVICE_TYPE_CPU
                      : stand_in_number(device, "integrated")
                          ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                          : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .limits.maxComputeSharedMemorySize = (uint32_t)stand_in_number(device, "shared"),
        .limits.maxComputeWorkGroupInvocations = (uint32_t)stand_in_number(device, "threads"),
    };
    stand_in_copy(device, "name", pProperties->deviceName, sizeof pProperties->deviceName);
}

static void fill_chained(int device, VkBaseOutStructure *link)
{
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES) {
        VkPhysicalDeviceIDProperties *id = (VkPhysicalDeviceIDProperties *)link;
        stand_in_uuid(device, id->deviceUUID);
        id->deviceLUIDValid = stand_in_luid(device, id->deviceLUID);
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) {
        ((VkPhysicalDeviceSubgroupProperties *)link)->subgroupSize =
            (uint32_t)stand_in_number(device, "warp");
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
        VkPhysicalDeviceDriverProperties *driver = (void *)link;
        driver->driverID = (VkDriverId)stand_in_number(device, "driver_id");
        stand_in_copy(STAND_IN_DRIVER, "version", driver->driverInfo, sizeof driver->driverInfo);
    } else {
        VkPhysicalDevicePCIBusInfoPropertiesEXT *at = (void *)link;
        if (at->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT ||
            !stand_in_pci(device, &at->pciDomain, &at->pciBus, &at->pciDevice, &at->pciFunction))
            abort();
    }
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice physicalDevice,
                                    VkPhysicalDeviceProperties2 *pProperties)
{
    vkGetPhysicalDeviceProperties(physicalDevice, &pProperties->properties);
    for (VkBaseOutStructure *link = pProperties->pNext; link; link = link->pNext)
        fill_chained(stand_in_device(physicalDevice), link);
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physicalDevice,
                                         VkPhysicalDeviceMemoryProperties *pMemoryProperties)
{
    VkDeviceSize bytes = (VkDeviceSize)stand_in_number(stand_in_device(physicalDevice), "memory");
    *pMemoryProperties = (VkPhysicalDeviceMemoryProperties){
        .memoryHeapCount = 3,
        .memoryHeaps = {{bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
                        {bytes * 2, 0},
                        {bytes / 64, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
}

#endif
